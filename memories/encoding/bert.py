"""Turns a BERT checkpoint into an ONNX graph that returns the state of each token."""

from pathlib import Path
from typing import Any

from memories.encoding.graph import CONTRIB, Graph, unsupported


class Bert(Graph):
    defaults = {"hidden_act": "gelu", "layer_norm_eps": 1e-12, "position_embedding_type": "absolute"}

    def embed(self) -> str:
        if (kind := self.config["position_embedding_type"]) != "absolute":
            raise unsupported("position_embedding_type", kind)
        places = self.weights["embeddings.position_embeddings.weight"]
        table = self.constant(places + self.weights["embeddings.token_type_embeddings.weight"][0])
        used = self.op("Slice", table, self.constant([0]), self.op("Shape", "ids", start=1))
        words = self.look_up("embeddings.word_embeddings")
        return self.norm(self.op("Add", words, used), "embeddings.LayerNorm")

    def add_back(self, state: str, change: str, name: str) -> str:
        return self.norm(self.op("Add", state, self.linear(change, f"{name}.dense")), f"{name}.LayerNorm")

    def encode(self) -> str:
        state = self.embed()
        for index in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{index}"
            parts = (self.linear(state, f"{layer}.attention.self.{one}") for one in ("query", "key", "value"))
            mixed = self.op("MultiHeadAttention", *parts, num_heads=self.heads, domain=CONTRIB)
            state = self.add_back(state, mixed, f"{layer}.attention.output")
            widened = self.activate(self.linear(state, f"{layer}.intermediate.dense"), "hidden_act")
            state = self.add_back(state, widened, f"{layer}.output")
        return state


def convert(checkpoint: Path, config: dict[str, Any], target: Path) -> None:
    graph = Bert(checkpoint, config)
    graph.save(graph.encode(), ["tokens", config["hidden_size"]], target)

"""Turns the checkpoint of a DeBERTa-v3 classifier into an ONNX graph that returns a logit for each label."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.encoding.graph import CONTRIB, Graph

MAX_TOKENS = 176
BLOCK = 128


class Deberta(Graph):
    def __init__(self, checkpoint: Path, config: dict[str, Any]) -> None:
        super().__init__(checkpoint, config)
        self.size = config["hidden_size"] // self.heads
        middle = config["position_buckets"]
        self.buckets = _buckets(middle // 2, config["max_position_embeddings"])
        reach = self.buckets.max()
        table = self.weights["deberta.encoder.rel_embeddings.weight"][middle - reach : middle + reach + 1]
        table = table - table.mean(axis=1, keepdims=True)
        table /= np.sqrt(table.var(axis=1, keepdims=True) + config["layer_norm_eps"])
        scale, shift = (self.weights[f"deberta.encoder.LayerNorm.{kind}"] for kind in ("weight", "bias"))
        self.distances = table * scale + shift

    def linear_in_blocks(self, value: str, name: str) -> str:
        """Slower than `linear`, but each block has its own scale, so a few huge inputs spare the rest."""
        weight = self.weights[f"{name}.weight"]
        blocks = weight.reshape(len(weight), -1, BLOCK)
        scale = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-8) / 127
        quantised = (np.round(blocks / scale) + 128).astype(np.uint8)
        inputs = [value, self.constant(quantised), self.constant(scale.ravel())]
        shape = {"N": weight.shape[0], "K": weight.shape[1], "block_size": BLOCK}
        product = self.op("MatMulNBits", *inputs, **shape, bits=8, accuracy_level=4, domain=CONTRIB)
        return self.op("Add", product, *self.parameters(name, "bias"))

    def offsets(self) -> str:
        """For each head and each two tokens, the row of `distances` that tells how far apart they are."""
        whole = np.tile(self.buckets - self.buckets.min(), (1, self.heads, 1, 1))
        return self.square(self.constant(whole))

    def by_distance(self, value: str, name: str, offsets: str) -> str:
        """How much each token attends to the place of each other, as the layer `name` sees places."""
        places = self.distances @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]
        table = places.reshape(-1, self.heads, self.size).transpose(1, 2, 0) / np.sqrt(3 * self.size)
        heads = self.op("Reshape", value, self.constant([1, -1, self.heads, self.size]))
        heads = self.op("Transpose", heads, perm=[0, 2, 1, 3])
        scores = self.op("MatMul", heads, self.constant(table.astype(np.float32)))
        return self.op("GatherElements", scores, offsets, axis=3)

    def attention(self, state: str, name: str, offsets: str) -> str:
        query, key, value = (self.linear(state, f"{name}.{part}_proj") for part in ("query", "key", "value"))
        forward = self.by_distance(query, f"{name}.key_proj", offsets)
        backward = self.by_distance(key, f"{name}.query_proj", self.transposed(offsets))
        bias = self.op("Add", forward, self.transposed(backward))
        settings = {"num_heads": self.heads, "scale": (3 * self.size) ** -0.5}
        return self.op("MultiHeadAttention", query, key, value, "", "", bias, **settings, domain=CONTRIB)

    def transposed(self, value: str) -> str:
        return self.op("Transpose", value, perm=[0, 1, 3, 2])

    def add_back(self, state: str, change: str, name: str) -> str:
        return self.norm(self.op("Add", state, change), f"{name}.LayerNorm")

    def activated(self, value: str, name: str) -> str:
        return self.op("Gelu", self.linear(value, name), domain=CONTRIB)

    def classify(self) -> str:
        state = self.norm(self.look_up("deberta.embeddings.word_embeddings"), "deberta.embeddings.LayerNorm")
        offsets = self.offsets()
        for index in range(self.config["num_hidden_layers"]):
            layer = f"deberta.encoder.layer.{index}"
            mixed = self.attention(state, f"{layer}.attention.self", offsets)
            change = self.linear(mixed, f"{layer}.attention.output.dense")
            state = self.add_back(state, change, f"{layer}.attention.output")
            widened = self.activated(state, f"{layer}.intermediate.dense")
            change = self.linear_in_blocks(widened, f"{layer}.output.dense")
            state = self.add_back(state, change, f"{layer}.output")
        first = self.op("Gather", state, self.constant(0), axis=1)
        return self.linear(self.activated(first, "pooler.dense"), "classifier")


def _buckets(exact: int, furthest: int) -> NDArray[np.int32]:
    """The distance between each two tokens, which past `exact` grows only as its logarithm."""
    distance = np.arange(MAX_TOKENS)[:, None] - np.arange(MAX_TOKENS)
    beyond = np.log(np.maximum(np.abs(distance), exact) / exact) / np.log((furthest - 1) / exact)
    return (np.clip(distance, -exact, exact) + np.sign(distance) * np.ceil(beyond * (exact - 1))).astype(
        np.int32
    )


def convert(checkpoint: Path, config: dict[str, Any], target: Path) -> None:
    graph = Deberta(checkpoint, config)
    graph.save(graph.classify(), [len(config["id2label"])], target)

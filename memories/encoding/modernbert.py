"""Turns a ModernBERT checkpoint into an ONNX graph, so that running it needs no PyTorch.

The graph takes the token ids of one unpadded text and returns the state of each token.
"""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import helper

from memories.encoding.graph import CONTRIB, Graph, unsupported

MAX_TOKENS = 512
EVERYWHERE, NEARBY = "full_attention", "sliding_attention"


class ModernBert(Graph):
    defaults = {
        "hidden_activation": "gelu",
        "norm_eps": 1e-5,
        "local_attention": 128,
        "global_attn_every_n_layers": 3,
        "global_rope_theta": 160_000,
        "local_rope_theta": 10_000,
    }
    epsilon = "norm_eps"

    def layer_types(self) -> list[str]:
        every, layers = self.config["global_attn_every_n_layers"], range(self.config["num_hidden_layers"])
        kinds = self.config.get("layer_types") or [
            NEARBY if index % every else EVERYWHERE for index in layers
        ]
        if not {EVERYWHERE, NEARBY}.issuperset(kinds):
            raise unsupported("layer_types", kinds)
        return kinds

    def theta(self, kind: str) -> float:
        """From version 5 of transformers, it is written under `rope_parameters`."""
        written = self.config.get("rope_parameters") or {}
        own = {name: value for name, value in written.items() if name not in (EVERYWHERE, NEARBY)}
        own |= written.get(kind) or {}
        if own.get("rope_type", "default") != "default" or own.keys() - {"rope_type", "rope_theta"}:
            raise unsupported("rope_parameters", written)
        local = self.config["local_rope_theta"] if kind == NEARBY else None
        return own.get("rope_theta") or local or self.config["global_rope_theta"]

    def split(self, value: str, parts: int) -> list[str]:
        outputs = [f"value{len(self.nodes)}.{part}" for part in range(parts)]
        self.nodes.append(helper.make_node("Split", [value], outputs, axis=-1, num_outputs=parts))
        return outputs

    def rotation(self, theta: float) -> list[str]:
        size = self.config["hidden_size"] // self.heads
        angles = np.outer(np.arange(MAX_TOKENS), theta ** (-np.arange(0, size, 2) / size))
        return [self.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def window_bias(self) -> str:
        """Hides distant tokens from the layers that attend locally."""
        positions = np.arange(MAX_TOKENS)
        near = np.abs(positions[:, None] - positions) <= self.config["local_attention"] // 2
        return self.square(self.constant(np.where(near, 0, -1e4).astype(np.float32)[None, None]))

    def attention(self, value: str, name: str, rotation: list[str], bias: str) -> str:
        query, key, content = self.split(self.linear(value, f"{name}.Wqkv"), 3)
        query, key = (
            self.op(
                "RotaryEmbedding", part, self.constant([0]), *rotation, num_heads=self.heads, domain=CONTRIB
            )
            for part in (query, key)
        )
        mixed = self.op(
            "MultiHeadAttention", query, key, content, "", "", bias, num_heads=self.heads, domain=CONTRIB
        )
        return self.linear(mixed, f"{name}.Wo")

    def feed_forward(self, value: str, name: str) -> str:
        signal, gate = self.split(self.linear(value, f"{name}.Wi"), 2)
        return self.linear(self.op("Mul", self.activate(signal, "hidden_activation"), gate), f"{name}.Wo")

    def encode(self) -> str:
        state = self.norm(self.look_up("embeddings.tok_embeddings"), "embeddings.norm")
        everywhere = (self.rotation(self.theta(EVERYWHERE)), "")
        nearby = (self.rotation(self.theta(NEARBY)), self.window_bias())
        for index, kind in enumerate(self.layer_types()):
            layer = f"layers.{index}"
            reach = nearby if kind == NEARBY else everywhere
            normed = self.norm(state, f"{layer}.attn_norm") if index else state
            state = self.op("Add", state, self.attention(normed, f"{layer}.attn", *reach))
            normed = self.norm(state, f"{layer}.mlp_norm")
            state = self.op("Add", state, self.feed_forward(normed, f"{layer}.mlp"))
        return self.norm(state, "final_norm")


def convert(checkpoint: Path, config: dict[str, Any], target: Path) -> None:
    graph = ModernBert(checkpoint, config)
    graph.save(graph.encode(), ["tokens", config["hidden_size"]], target)

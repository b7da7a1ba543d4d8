"""Turns a ModernBERT checkpoint into an ONNX graph, so that running it needs no PyTorch.

The graph takes the token ids of one unpadded text and returns the first token's state.
"""

from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches NumPy the checkpoint's bfloat16.
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

MAX_TOKENS = 512
CONTRIB = "com.microsoft"


class Graph:
    def __init__(self, checkpoint: Path, config: dict[str, Any]) -> None:
        self.weights = {name: value.astype(np.float32) for name, value in load_file(checkpoint).items()}
        self.config = config
        self.heads: int = config["num_attention_heads"]
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def split(self, value: str, parts: int) -> list[str]:
        outputs = [f"value{len(self.nodes)}.{part}" for part in range(parts)]
        self.nodes.append(helper.make_node("Split", [value], outputs, axis=-1, num_outputs=parts))
        return outputs

    def norm(self, value: str, name: str) -> str:
        scale = self.constant(self.weights[f"{name}.weight"])
        return self.op("LayerNormalization", value, scale, epsilon=self.config["norm_eps"])

    def linear(self, value: str, name: str) -> str:
        """A matrix product in int8. Weights keep to 7 bits, or AVX2's 16-bit sums would saturate."""
        weight = self.weights[f"{name}.weight"].T
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-8) / 64
        quantised = np.round(weight / scale).astype(np.int8)
        return self.op(
            "DynamicQuantizeMatMul", value, self.constant(quantised), self.constant(scale), domain=CONTRIB
        )

    def rotation(self, theta: float) -> list[str]:
        size = self.config["hidden_size"] // self.heads
        angles = np.outer(np.arange(MAX_TOKENS), theta ** (-np.arange(0, size, 2) / size))
        return [self.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def window_bias(self) -> str:
        """Hides distant tokens from the layers that attend locally."""
        positions = np.arange(MAX_TOKENS)
        near = np.abs(positions[:, None] - positions) <= self.config["local_attention"] // 2
        whole = self.constant(np.where(near, 0, -1e4).astype(np.float32)[None, None])
        length = self.op("Shape", "ids", start=1)
        ends = self.op("Concat", length, length, axis=0)
        return self.op("Slice", whole, self.constant([0, 0]), ends, self.constant([2, 3]))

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
        return self.linear(self.op("Mul", self.op("Gelu", signal, domain=CONTRIB), gate), f"{name}.Wo")

    def encode(self) -> str:
        table = self.constant(self.weights["embeddings.tok_embeddings.weight"].astype(np.float16))
        state = self.op("Cast", self.op("Gather", table, "ids"), to=TensorProto.FLOAT)
        state = self.norm(state, "embeddings.norm")
        everywhere = (self.rotation(self.config["global_rope_theta"]), "")
        nearby = (self.rotation(self.config["local_rope_theta"]), self.window_bias())
        for index in range(self.config["num_hidden_layers"]):
            layer = f"layers.{index}"
            reach = nearby if index % self.config["global_attn_every_n_layers"] else everywhere
            normed = self.norm(state, f"{layer}.attn_norm") if index else state
            state = self.op("Add", state, self.attention(normed, f"{layer}.attn", *reach))
            normed = self.norm(state, f"{layer}.mlp_norm")
            state = self.op("Add", state, self.feed_forward(normed, f"{layer}.mlp"))
        return self.op("Gather", self.norm(state, "final_norm"), self.constant(0), axis=1)


def convert(checkpoint: Path, config: dict[str, Any], target: Path) -> None:
    graph = Graph(checkpoint, config)
    output = graph.encode()
    proto = helper.make_graph(
        graph.nodes,
        "modernbert",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, config["hidden_size"]])],
        graph.constants,
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid(CONTRIB, 1)]
    onnx.save(helper.make_model(proto, opset_imports=opsets, ir_version=9), target)

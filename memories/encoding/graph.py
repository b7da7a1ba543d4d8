"""What it takes to write a transformer's checkpoint out as an ONNX graph, so that it runs without PyTorch."""

from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches NumPy a checkpoint's bfloat16.
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

CONTRIB = "com.microsoft"
# A table this large gets a file of its own. ONNX Runtime maps that, so only the rows in use take memory.
MAPPED_BYTES = 30_000_000


class Graph:
    """Its one input, `ids`, holds the token ids of one unpadded text."""

    def __init__(self, checkpoint: Path, config: dict[str, Any]) -> None:
        loaded = load_file(checkpoint)
        self.weights = {name: value.astype(np.float32, copy=False) for name, value in loaded.items()}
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

    def parameters(self, name: str, *kinds: str) -> list[str]:
        """Those of a layer's parameters that the checkpoint has: not every model uses biases."""
        keys = (f"{name}.{kind}" for kind in kinds)
        return [self.constant(self.weights[key]) for key in keys if key in self.weights]

    def look_up(self, name: str) -> str:
        table = self.constant(self.weights[f"{name}.weight"].astype(np.float16))
        return self.op("Cast", self.op("Gather", table, "ids"), to=TensorProto.FLOAT)

    def square(self, table: str) -> str:
        """As much of a table's last two axes, of four, as there are tokens."""
        length = self.op("Shape", "ids", start=1)
        ends = self.op("Concat", length, length, axis=0)
        return self.op("Slice", table, self.constant([0, 0]), ends, self.constant([2, 3]))

    def norm(self, value: str, name: str) -> str:
        parameters = self.parameters(name, "weight", "bias")
        return self.op("LayerNormalization", value, *parameters, epsilon=self.config["layer_norm_eps"])

    def linear(self, value: str, name: str) -> str:
        """A matrix product in int8. Weights keep to 7 bits, or AVX2's 16-bit sums would saturate."""
        weight = self.weights[f"{name}.weight"].T
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-8) / 64
        inputs = [value, self.constant(np.round(weight / scale).astype(np.int8)), self.constant(scale)]
        if bias := self.parameters(name, "bias"):
            inputs += ["", *bias]
        return self.op("DynamicQuantizeMatMul", *inputs, domain=CONTRIB)

    def save(self, output: str, shape: list[int | str], target: Path) -> None:
        proto = helper.make_graph(
            self.nodes,
            self.config["model_type"],
            [helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "tokens"])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, *shape])],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(CONTRIB, 1)]
        whole = helper.make_model(proto, opset_imports=opsets, ir_version=9)
        onnx.save(
            whole, target, save_as_external_data=True, location="words.bin", size_threshold=MAPPED_BYTES
        )

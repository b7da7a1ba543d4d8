"""What it takes to write a transformer's checkpoint out as an ONNX graph, so that it runs without PyTorch."""

import re
from pathlib import Path
from typing import Any, ClassVar

import ml_dtypes  # noqa: F401  Teaches NumPy a checkpoint's bfloat16.
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

CONTRIB = "com.microsoft"
# A table this large gets a file of its own. ONNX Runtime maps that, so only the rows in use take memory.
MAPPED_BYTES = 30_000_000
# From a config's name to ONNX Runtime's.
GELUS = {
    **dict.fromkeys(("gelu", "gelu_python"), "Gelu"),
    **dict.fromkeys(("gelu_new", "gelu_fast", "gelu_accurate", "gelu_pytorch_tanh"), "FastGelu"),
    "quick_gelu": "QuickGelu",
}
# Each asks for a network that is not the one built here.
MUST_BE_OFF = (
    *("auto_map", "quantization_config", "pruned_heads", "rope_scaling"),
    *("is_decoder", "is_causal", "causal_mask", "add_cross_attention"),
)
# A checkpoint that was saved with a head has the network under a prefix, and an old one other names.
RENAMED = {r"^(?:bert|model)\.": "", r"\.gamma$": ".weight", r"\.beta$": ".bias"}


class Graph:
    """Its one input, `ids`, holds the token ids of one unpadded text."""

    # What the reference implementation takes a missing field to be.
    defaults: ClassVar[dict[str, Any]] = {}
    epsilon = "layer_norm_eps"

    def __init__(self, checkpoint: Path, config: dict[str, Any]) -> None:
        self.config = self.defaults | config
        for field in filter(config.get, MUST_BE_OFF):
            raise unsupported(field, config[field])
        loaded = load_file(checkpoint).items()
        self.weights = {_usual(name): value.astype(np.float32, copy=False) for name, value in loaded}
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
        return self.op("LayerNormalization", value, *parameters, epsilon=self.config[self.epsilon])

    def activate(self, value: str, field: str) -> str:
        """By the function that this field of the config names."""
        name = self.config[field]
        if name in GELUS:
            return self.op(GELUS[name], value, domain=CONTRIB)
        if name in ("silu", "swish"):
            return self.op("Mul", value, self.op("Sigmoid", value))
        if name == "relu":
            return self.op("Relu", value)
        raise unsupported(field, name)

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


def unsupported(field: str, value: Any) -> ValueError:
    return ValueError(f"its config.json sets {field} to {value!r}, which Teamlore cannot run")


def _usual(name: str) -> str:
    for pattern, replacement in RENAMED.items():
        name = re.sub(pattern, replacement, name)
    return name

"""Writes transformers' checkpoints out as ONNX graphs, so that running them needs no PyTorch."""

import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import ml_dtypes  # noqa: F401  Teaches NumPy a checkpoint's bfloat16.
import numpy as np
import onnx
from numpy.typing import NDArray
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

MODERNBERT_TOKENS = 512
EVERYWHERE, NEARBY = "full_attention", "sliding_attention"

DEBERTA_TOKENS = 176
BLOCK = 128


class Graph(ABC):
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

    @abstractmethod
    def build(self) -> str:
        """Adds the whole network, and returns its output."""

    def output_shape(self) -> list[int | str]:
        """An encoder gives the state of each token."""
        return ["tokens", self.config["hidden_size"]]

    def save(self, target: Path) -> None:
        output, shape = self.build(), self.output_shape()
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

    def build(self) -> str:
        state = self.embed()
        for index in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{index}"
            parts = (self.linear(state, f"{layer}.attention.self.{one}") for one in ("query", "key", "value"))
            mixed = self.op("MultiHeadAttention", *parts, num_heads=self.heads, domain=CONTRIB)
            state = self.add_back(state, mixed, f"{layer}.attention.output")
            widened = self.activate(self.linear(state, f"{layer}.intermediate.dense"), "hidden_act")
            state = self.add_back(state, widened, f"{layer}.output")
        return state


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
        angles = np.outer(np.arange(MODERNBERT_TOKENS), theta ** (-np.arange(0, size, 2) / size))
        return [self.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def window_bias(self) -> str:
        """Hides distant tokens from the layers that attend locally."""
        positions = np.arange(MODERNBERT_TOKENS)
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

    def build(self) -> str:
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

    def output_shape(self) -> list[int | str]:
        return [len(self.config["id2label"])]

    def build(self) -> str:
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
    distance = np.arange(DEBERTA_TOKENS)[:, None] - np.arange(DEBERTA_TOKENS)
    beyond = np.log(np.maximum(np.abs(distance), exact) / exact) / np.log((furthest - 1) / exact)
    return (np.clip(distance, -exact, exact) + np.sign(distance) * np.ceil(beyond * (exact - 1))).astype(
        np.int32
    )

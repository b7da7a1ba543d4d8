"""A model runs as its files say, or is refused. The models here are tiny, with seeded weights."""

import json
import math
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from memories.embeddings import download, onnx_graphs
from memories.embeddings.local import LocalEncoder
from memories.embeddings.runtime import Network
from memories.embeddings.settings import DEFAULT, DEFAULT_REVISION, Choice, chosen

WIDTH, WORDS, HEADS, LAYERS = 32, 50_368, 2, 3
SHAPE = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS}
OPENING, CLOSING = 50_281, 50_282
TOKENS = list(range(100, 124))
ACTIVATIONS = {
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2,
    "gelu_new": lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
    "silu": lambda x: x / (1 + np.exp(-x)),
    "relu": lambda x: np.maximum(x, 0),
}


@pytest.fixture(scope="module")
def weights():
    shapes = {"embeddings.tok_embeddings": (WORDS, WIDTH), "embeddings.norm": WIDTH, "final_norm": WIDTH}
    parts = {"attn.Wqkv": 3, "attn.Wo": 1, "mlp.Wi": 2, "mlp.Wo": 1}
    for index in range(LAYERS):
        shapes |= {f"layers.{index}.{name}": (rows * WIDTH, WIDTH) for name, rows in parts.items()}
        shapes |= {f"layers.{index}.{name}_norm": WIDTH for name in ("attn", "mlp")}
    random = np.random.default_rng(7)
    made = {name: random.normal("norm" in name, 0.25, shape) for name, shape in shapes.items()}
    return {f"{name}.weight": value.astype(np.float16).astype(np.float32) for name, value in made.items()}


@pytest.fixture
def publish(tmp_path, settings, encoder, weights):
    """Writes a model's folder, and fetches it."""

    def publish(config=None, files=None):
        folder = tmp_path / "published"
        (folder / "1_Pooling").mkdir(parents=True)
        shutil.copy(tokenizer, folder)
        save_file(weights, folder / "model.safetensors")
        whole = {"model_type": "modernbert", **SHAPE, **(config or {})}
        for name, content in {"config.json": whole, **(files or {})}.items():
            (folder / name).write_text(json.dumps(content))
        settings.MODELS_FOLDER, choice = tmp_path / "models", Choice(str(folder))
        download.fetch_encoder(choice)
        return choice

    tokenizer = chosen().folder / "tokenizer.json"
    return publish


def by_the_paper(weights, activation="gelu", epsilon=1e-5, reach=64, layers=(160_000, -10_000, -10_000)):
    """ModernBERT in NumPy. Each layer is its rotation's base, negative if it attends only nearby."""

    def norm(x, name):
        return (x - x.mean(-1)[:, None]) / np.sqrt(x.var(-1)[:, None] + epsilon) * weights[f"{name}.weight"]

    def rotated(x, base):
        angles = places[:, None] * float(base) ** -np.linspace(0, 1, x.shape[-1] // 2, endpoint=False)
        turned = (x[..., : angles.shape[1]] + 1j * x[..., angles.shape[1] :]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    places = np.arange(len(TOKENS))
    state = norm(weights["embeddings.tok_embeddings.weight"][TOKENS], "embeddings.norm")
    for index, base in enumerate(layers):
        own = {name.split(".", 2)[-1]: value.T for name, value in weights.items() if f"s.{index}." in name}
        normed = norm(state, f"layers.{index}.attn_norm") if index else state
        query, key, value = (
            (normed @ own["attn.Wqkv.weight"]).reshape(len(TOKENS), 3, HEADS, -1).transpose(1, 2, 0, 3)
        )
        scores = np.exp(rotated(query, abs(base)) @ rotated(key, abs(base)).mT / (WIDTH / HEADS) ** 0.5)
        scores *= (base > 0) | (abs(places[:, None] - places) <= reach)
        state = state + np.hstack(scores / scores.sum(-1, keepdims=True) @ value) @ own["attn.Wo.weight"]
        signal, gate = np.split(norm(state, f"layers.{index}.mlp_norm") @ own["mlp.Wi.weight"], 2, -1)
        state = state + (ACTIVATIONS[activation](signal) * gate) @ own["mlp.Wo.weight"]
    return norm(state, "final_norm")


@pytest.mark.parametrize(
    ("config", "meaning"),
    [
        ({}, {}),
        *(({"hidden_activation": name}, {"activation": name}) for name in ("silu", "relu", "gelu_new")),
        ({"norm_eps": 0.5, "layer_norm_eps": 1e-5}, {"epsilon": 0.5}),
        ({"local_attention": 8, "global_attn_every_n_layers": 2}, {"reach": 4, "layers": (16e4, -1e4, 16e4)}),
        ({"global_rope_theta": 50, "local_rope_theta": None}, {"layers": (50, -50, -50)}),
        (
            {
                "layer_types": ["sliding_attention", "full_attention", "full_attention"],
                "rope_parameters": {
                    "full_attention": {"rope_theta": 9},
                    "sliding_attention": {"rope_theta": 99},
                },
            },
            {"layers": (-99, 9, 9)},
        ),
    ],
)
def test_the_network_computes_what_its_config_says(publish, weights, monkeypatch, config, meaning):
    def unrounded(self, value, name):
        return self.op("MatMul", value, self.constant(self.weights[f"{name}.weight"].T))

    # Rounding to 8 bits would hide the smaller differences.
    monkeypatch.setattr(onnx_graphs.Graph, "linear", unrounded)

    states = Network(publish(config).folder).run(TOKENS)

    assert states == pytest.approx(by_the_paper(weights, **meaning), abs=2e-4)


@pytest.mark.parametrize(
    ("config", "files", "cause"),
    [
        ({"hidden_activation": "mish"}, {}, "hidden_activation to 'mish'"),
        ({"rope_scaling": {"type": "yarn"}}, {}, "rope_scaling"),
        ({"rope_parameters": {"full_attention": {"rope_type": "yarn"}}}, {}, "rope_parameters"),
        ({"auto_map": {"AutoModel": "own.Model"}}, {}, "auto_map"),
        ({"is_causal": True}, {}, "is_causal"),
        ({"model_type": "bert", "position_embedding_type": "relative_key"}, {}, "position_embedding_type"),
        ({"model_type": "deberta-v2"}, {}, "neither a BERT nor a ModernBERT"),
        ({}, {"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "a Dense step"),
        ({}, {"modules.json": [{"type": "models.Pooling", "path": "1_Pooling"}]}, "no 1_Pooling/config.json"),
        ({}, {"1_Pooling/config.json": {"pooling_mode_weightedmean_tokens": True}}, "pooled by weightedmean"),
    ],
)
def test_a_model_that_cannot_run_as_it_says_is_refused_with_the_cause(publish, config, files, cause):
    with pytest.raises(download.ModelUnavailable, match=cause):
        publish(config, files)


def test_prompts_case_length_and_pooling_are_the_models_own(publish):
    files = {
        "config_sentence_transformers.json": {"prompts": {"query": "ask: ", "document": "text: "}},
        "sentence_bert_config.json": {"max_seq_length": 66, "do_lower_case": True},
        "1_Pooling/config.json": {"pooling_mode": "max", "include_prompt": False},
    }
    choice = publish(files=files)
    encoder = LocalEncoder(choice.folder, choice)
    [window] = encoder.query_windows("Late REFUNDS")
    largest = (
        Network(choice.folder).run([OPENING, *window, CLOSING])[1 + len(encoder.units("ask:")) :].max(axis=0)
    )

    assert window == encoder.units("ask: late refunds")
    assert encoder.encode_query("Late REFUNDS")[0] == pytest.approx(largest / np.linalg.norm(largest))
    assert max(map(len, encoder.windows("Refunds", "are late " * 200))) == 64
    assert encoder.windows("Refunds", "")[0] == encoder.units("text: refunds\n")


def test_a_filled_cache_is_enough_without_a_network(encoder, tmp_path):
    hub = download.on_hub(DEFAULT, DEFAULT_REVISION)
    for file in ("tokenizer.json", "1_Pooling/config.json", "config.json", "model.safetensors"):
        hub(file)
    code = (
        "import django; django.setup(); from memories.embeddings import download, local, settings;"
        "download.fetch_encoder(settings.chosen()); assert local.get_encoder()"
    )
    variables = {"HF_HUB_OFFLINE": "1", "TEAMLORE_CACHE": str(tmp_path)}

    subprocess.run([sys.executable, "-c", code], env=os.environ | variables, check=True)
    assert len(list(tmp_path.glob("models/*/model.onnx"))) == 1

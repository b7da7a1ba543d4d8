"""How a model's files reach this machine, ready to run."""

import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings

from memories.embeddings.runtime import GRAPH, POOLED, Network
from memories.embeddings.settings import Choice

BETWEEN_FETCHES = 600
POOLING = "pooling.json"
MODULES = "modules.json"
# These are kept beside the graph, under the names that they are published with.
NETWORK, INPUT, PROMPTS = "config.json", "sentence_bert_config.json", "config_sentence_transformers.json"
POOLINGS = {
    "cls": "first",
    "cls_token": "first",
    "lasttoken": "last",
    "max": "max",
    "max_tokens": "max",
    "mean": "mean",
    "mean_tokens": "mean",
    # It differs from the mean only in length, and vectors are of length one.
    "mean_sqrt_len_tokens": "mean",
}

# Gives the local path of one of a model's files, or None if it has no such file.
Source = Callable[[str], Path | None]

# The first that a model has is taken. Quantised ones are several times as fast.
EXPORTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# From a config's model type to its class in `onnx_graphs`.
ENCODERS = {"bert": "Bert", "modernbert": "ModernBert"}
CLASSIFIERS = {"deberta-v2": "Deberta"}
USUAL_POOLING = "1_Pooling/config.json"


@dataclass(frozen=True)
class Recipe:
    pooling: str
    pools_prefix: bool
    query_prefix: str
    text_prefix: str
    is_lower_case: bool
    most_tokens: int | None


def read_recipe(folder: Path, choice: Choice) -> Recipe:
    """The operator's settings come first. Raises ValueError for what cannot be done as the model says."""
    pooling, given, described = (_load(folder / name) for name in (POOLING, INPUT, PROMPTS))
    prompts = described.get("prompts") or {}
    usual = prompts.get(described.get("default_prompt_name"), "")
    for_texts = next((prompts[name] for name in ("document", "passage", "corpus") if name in prompts), usual)
    limits = (given.get("max_seq_length"), _load(folder / NETWORK).get("max_position_embeddings"))
    return Recipe(
        pooling=choice.pooling or _pooling(pooling),
        pools_prefix=pooling.get("include_prompt", True),
        query_prefix=choice.query_prefix or prompts.get("query", usual),
        text_prefix=choice.text_prefix or for_texts,
        is_lower_case=bool(given.get("do_lower_case")),
        most_tokens=min(filter(None, limits), default=None),
    )


def check_steps(folder: Path) -> None:
    """For a network that gives the states of tokens, where only pooling is left to do."""
    for module in _load(folder / MODULES):
        if (kind := module["type"].rpartition(".")[2]) not in ("Transformer", "Pooling", "Normalize"):
            raise ValueError(f"its {MODULES} has a {kind} step, which Teamlore cannot run")


def published_pooling(folder: Path) -> str | None:
    """Where the model says that its pooling is described."""
    steps = (module for module in _load(folder / MODULES) if module["type"].endswith(".Pooling"))
    return next((f"{module['path']}/config.json" for module in steps), None)


def _pooling(config: dict[str, Any]) -> str:
    switches = [name[13:] for name, is_on in config.items() if name.startswith("pooling_mode_") and is_on]
    modes = config.get("pooling_mode") or switches or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in POOLINGS:
        raise ValueError(f"it is pooled by {mode}, which Teamlore cannot do")
    return POOLINGS[mode]


def _load(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.exists() else {}


class ModelUnavailable(Exception):
    pass


def has_encoder(choice: Choice) -> bool:
    return bool(choice.provider) or (choice.folder / GRAPH).exists()


def fetch_in_background() -> None:
    """For the multilingual model, which a node gets when a workspace first needs it there.

    A process of its own does it, since converting takes memory that a server would not give back.
    """
    marker = settings.MODELS_FOLDER / "multilingual.fetching"
    with suppress(OSError):
        if time.time() - marker.stat().st_mtime < BETWEEN_FETCHES:
            return
    with suppress(OSError):
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
        command = [sys.executable, "-m", "django", "fetch_model", "--multilingual"]
        threading.Thread(target=subprocess.run, args=[command], daemon=True).start()


def fetch_encoder(choice: Choice) -> None:
    name = choice.model.partition("@")[0]
    source = _in_folder(Path(choice.model)) if choice.is_folder else on_hub(name, choice.revision)
    with filling(choice.folder, f"The embedding model {name}") as folder:
        copy(source, "tokenizer.json", folder / "tokenizer.json")
        _copy_recipe(source, folder, choice)
        export = None if choice.is_built_in else next(filter(source, EXPORTS), None)
        if export is None:
            check_steps(folder)
            convert(source, folder)
            return
        copy(source, export, folder / GRAPH)
        if weights := source(f"{export}_data"):
            shutil.copyfile(weights, folder / Path(f"{export}_data").name)
        if (output := Network(folder).output) == "logits":
            raise ValueError("its ONNX export gives logits, not embeddings")
        if output != POOLED:
            check_steps(folder)


def _copy_recipe(source: Source, folder: Path, choice: Choice) -> None:
    for file in filter(source, (MODULES, NETWORK, INPUT, PROMPTS)):
        copy(source, file, folder / file)
    # A copy that lacks it would otherwise be pooled by the mean, whatever the model was trained for.
    promised = USUAL_POOLING if choice.is_built_in else published_pooling(folder)
    if source(pooling := promised or USUAL_POOLING) or (promised and not choice.pooling):
        copy(source, pooling, folder / POOLING)
    read_recipe(folder, choice)


def convert(source: Source, folder: Path, converters: dict[str, str] = ENCODERS) -> None:
    """Makes an ONNX graph from a checkpoint, so that running it needs no PyTorch."""
    config = json.loads(_required(source, "config.json").read_bytes())
    if (converter := converters.get(config.get("model_type"))) is None:
        raise ValueError("it has no ONNX export, and is neither a BERT nor a ModernBERT")
    # Imported here: only this one-off step should pay for it in time and memory.
    from memories.embeddings import onnx_graphs

    getattr(onnx_graphs, converter)(_required(source, "model.safetensors"), config).save(folder / GRAPH)


@contextmanager
def filling(target: Path, what: str) -> Iterator[Path]:
    """Yields a scratch folder, whose files then move into the target."""
    try:
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target) as scratch:
            yield Path(scratch)
            # The graph moves last: running processes take it as the sign that all is there.
            for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == GRAPH):
                file.replace(target / file.name)
    except Exception as error:
        # The hub's client raises from several unrelated families: HTTP, files, configuration.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ModelUnavailable(f"{what} could not be fetched: {cause}") from error


def on_hub(name: str, revision: str) -> Source:
    files: list[str] = []

    def download(file: str) -> Path | None:
        from huggingface_hub import hf_hub_download, is_offline_mode, model_info, try_to_load_from_cache

        if is_offline_mode():
            cached = try_to_load_from_cache(name, file, revision=revision)
            return Path(cached) if isinstance(cached, str) else None
        if not files:
            files.extend(one.rfilename for one in model_info(name, revision=revision).siblings or [])
        return Path(hf_hub_download(name, file, revision=revision)) if file in files else None

    return download


def _required(source: Source, file: str) -> Path:
    if found := source(file):
        return found
    raise FileNotFoundError(f"it has no {file}")


def _in_folder(folder: Path) -> Source:
    return lambda file: found if (found := folder.expanduser() / file).is_file() else None


def copy(source: Source, file: str, target: Path) -> None:
    shutil.copyfile(_required(source, file), target)

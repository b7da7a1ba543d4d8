"""How a model's files reach this machine, ready to run."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from memories.encoding import recipe
from memories.encoding.choice import Choice
from memories.encoding.runtime import GRAPH, POOLED, Network

# Gives the local path of one of a model's files, or None if it has no such file.
Source = Callable[[str], Path | None]

# The first that a model has is taken. Quantised ones are several times as fast.
EXPORTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
ENCODERS = {"bert": "bert", "modernbert": "modernbert"}
CLASSIFIERS = {"deberta-v2": "deberta"}
USUAL_POOLING = "1_Pooling/config.json"


class ModelUnavailable(Exception):
    pass


def has_encoder(choice: Choice) -> bool:
    return bool(choice.provider) or (choice.folder / GRAPH).exists()


def fetch_encoder(choice: Choice) -> None:
    name = choice.model.partition("@")[0]
    source = _in_folder(Path(choice.model)) if choice.is_folder else on_hub(name, choice.revision)
    with filling(choice.folder, f"The embedding model {name}") as folder:
        _take(source, "tokenizer.json", folder / "tokenizer.json")
        _take_recipe(source, folder, choice)
        export = None if choice.is_default else next(filter(source, EXPORTS), None)
        if export is None:
            recipe.check_steps(folder)
            convert(source, folder)
            return
        _take(source, export, folder / GRAPH)
        if weights := source(f"{export}_data"):
            shutil.copyfile(weights, folder / Path(f"{export}_data").name)
        if (output := Network(folder).output) == "logits":
            raise ValueError("its ONNX export gives logits, not embeddings")
        if output != POOLED:
            recipe.check_steps(folder)


def _take_recipe(source: Source, folder: Path, choice: Choice) -> None:
    for file in filter(source, (recipe.MODULES, recipe.NETWORK, recipe.INPUT, recipe.PROMPTS)):
        _take(source, file, folder / file)
    # A copy that lacks it would otherwise be pooled by the mean, whatever the model was trained for.
    promised = USUAL_POOLING if choice.is_default else recipe.published_pooling(folder)
    if source(pooling := promised or USUAL_POOLING) or (promised and not choice.pooling):
        _take(source, pooling, folder / recipe.POOLING)
    recipe.read(folder, choice)


def convert(source: Source, folder: Path, converters: dict[str, str] = ENCODERS) -> None:
    """Makes an ONNX graph from a checkpoint, so that running it needs no PyTorch."""
    config = json.loads(required(source, "config.json").read_bytes())
    if (converter := converters.get(config.get("model_type"))) is None:
        raise ValueError("it has no ONNX export, and is neither a BERT nor a ModernBERT")
    # Imported here: only this one-off step should pay for it in time and memory.
    module = import_module(f"memories.encoding.{converter}")
    module.convert(required(source, "model.safetensors"), config, folder / GRAPH)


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


def required(source: Source, file: str) -> Path:
    if found := source(file):
        return found
    raise FileNotFoundError(f"it has no {file}")


def _in_folder(folder: Path) -> Source:
    return lambda file: found if (found := folder.expanduser() / file).is_file() else None


def _take(source: Source, file: str, target: Path) -> None:
    shutil.copyfile(required(source, file), target)

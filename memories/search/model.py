"""Which embedding model is used, and how a model's files reach this machine."""

import json
import shutil
import tempfile
from importlib import import_module
from pathlib import Path

from django.conf import settings

NAME = "ibm-granite/granite-embedding-small-english-r2"
# Stored vectors are only comparable with new ones while the weights stay the same.
REVISION = "2ab6fa8ea2d674564defd37171ae19079b864b33"

# This model's cosines are compressed, so what counts as alike belongs to it.
UNRELATED = 0.75
RELATED = 0.80
NEAR = 0.90
USUAL_COSINE = 0.72
USUAL_SPREAD = 0.03


class ModelUnavailable(Exception):
    pass


def folder() -> Path:
    return settings.MODELS_FOLDER / f"{NAME.split('/')[-1]}-{REVISION[:8]}"


def graph_file() -> Path:
    return folder() / "model.onnx"


def is_fetched() -> bool:
    return graph_file().exists()


def fetch() -> None:
    fetch_into(folder(), NAME, REVISION, role="embedding", converter="memories.search.modernbert")


def fetch_into(target: Path, name: str, revision: str, *, role: str, converter: str) -> None:
    try:
        _download_and_convert(target, name, revision, converter)
    except Exception as error:
        # The hub's client raises from several unrelated families: HTTP, files, configuration.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ModelUnavailable(f"The {role} model {name} could not be fetched: {cause}") from error


def _download_and_convert(target: Path, name: str, revision: str, converter: str) -> None:
    # Imported here, like the converter: only this one-off step should pay for them in time and memory.
    from huggingface_hub import hf_hub_download

    config, tokenizer, checkpoint = (
        Path(hf_hub_download(name, file, revision=revision))
        for file in ("config.json", "tokenizer.json", "model.safetensors")
    )
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        shutil.copyfile(tokenizer, Path(scratch, "tokenizer.json"))
        graph = Path(scratch, "model.onnx")
        import_module(converter).convert(checkpoint, json.loads(config.read_text()), graph)
        # The graph moves last: running processes take it as the sign that all is there.
        for file in sorted(Path(scratch).iterdir(), key=lambda file: file == graph):
            file.replace(target / file.name)

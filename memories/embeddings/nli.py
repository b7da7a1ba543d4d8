"""Natural language inference: whether one text bears another out, contradicts it, or leaves it open."""

import threading
from pathlib import Path

import numpy as np
from django.conf import settings

from memories.embeddings import download, runtime

NAME = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
# The judge's weights are fitted to these very answers.
REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"

# With three markers they fill `onnx_graphs.DEBERTA_TOKENS`.
PREMISE_TOKENS = 113
HYPOTHESIS_TOKENS = 60

_asked = threading.Event()


class InferenceModel:
    def __init__(self, folder: Path) -> None:
        # Imported here so that only the worker, which judges, loads it for this.
        from tokenizers import Tokenizer

        self._network = runtime.Network(folder)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._opening, self._closing = self._tokenizer.encode("").ids

    def contradiction(self, premise: str, hypothesis: str) -> float:
        """The log-odds of that answer against the other two."""
        given, claimed = self._tokens(premise, PREMISE_TOKENS), self._tokens(hypothesis, HYPOTHESIS_TOKENS)
        logits = self._network.run([self._opening, *given, self._closing, *claimed, self._closing])
        entailment, neutral, contradiction = logits
        return float(contradiction - np.logaddexp(neutral, entailment))

    def _tokens(self, text: str, most: int) -> list[int]:
        # Markers such as [SEP] in users' text stay text.
        encoded = self._tokenizer.encode(
            text[: 12 * most], add_special_tokens=False, encode_special_tokens=True
        )
        return encoded.ids[:most]


def folder() -> Path:
    return settings.MODELS_FOLDER / f"{NAME.split('/')[-1]}-{REVISION[:8]}"


def is_fetched() -> bool:
    return (folder() / runtime.GRAPH).exists()


def fetch() -> None:
    source = download.on_hub(NAME, REVISION)
    with download.filling(folder(), f"The inference model {NAME}") as scratch:
        download.copy(source, "tokenizer.json", scratch / "tokenizer.json")
        download.convert(source, scratch, download.CLASSIFIERS)


def get_reasoner() -> InferenceModel | None:
    """None while its files are missing or damaged; the judge then goes by wording alone."""
    _asked.set()
    return runtime.load(InferenceModel, folder())


def rest() -> None:
    """Frees its memory unless it was wanted since the last call. Loading it again takes a second."""
    if not _asked.is_set():
        runtime.unload(InferenceModel)
    _asked.clear()

"""Natural language inference: whether one text bears another out, contradicts it, or leaves it open."""

import logging
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.conf import settings

from memories.search import model

logger = logging.getLogger(__name__)

NAME = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
# The judge's weights are fitted to these very answers.
REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"

# With three markers they fill `deberta.MAX_TOKENS`.
PREMISE_TOKENS = 113
HYPOTHESIS_TOKENS = 60


class Odds(NamedTuple):
    """The log-odds of each answer against the other two."""

    entailment: float
    neutral: float
    contradiction: float


class Reasoner:
    def __init__(self, folder: Path) -> None:
        # Imported here so that only the worker, which judges, loads them for this.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._opening, self._closing = self._tokenizer.encode("").ids

    def infer(self, premise: str, hypothesis: str) -> Odds:
        given, claimed = self._tokens(premise, PREMISE_TOKENS), self._tokens(hypothesis, HYPOTHESIS_TOKENS)
        ids = np.array([[self._opening, *given, self._closing, *claimed, self._closing]], dtype=np.int64)
        logits = self._session.run(None, {"ids": ids})[0][0]
        return Odds(*(logits - np.logaddexp(np.roll(logits, 1), np.roll(logits, 2))).tolist())

    def _tokens(self, text: str, most: int) -> list[int]:
        # Markers such as [SEP] in users' text stay text.
        encoded = self._tokenizer.encode(
            text[: 12 * most], add_special_tokens=False, encode_special_tokens=True
        )
        return encoded.ids[:most]


def folder() -> Path:
    return settings.MODELS_FOLDER / f"{NAME.split('/')[-1]}-{REVISION[:8]}"


def is_fetched() -> bool:
    return (folder() / "model.onnx").exists()


def fetch() -> None:
    model.fetch_into(folder(), NAME, REVISION, role="inference", converter="memories.search.deberta")


def get_reasoner() -> Reasoner | None:
    """None while its files are missing or damaged; the judge then goes by wording alone."""
    try:
        changed = (folder() / "model.onnx").stat().st_mtime_ns
    except OSError:
        return None
    return _load(folder(), changed)


@lru_cache(maxsize=1)
def _load(folder: Path, changed: int) -> Reasoner | None:
    """`changed` is in the cache's key, so that running processes notice files that were fetched again."""
    try:
        return Reasoner(folder)
    except Exception as error:
        # ONNX Runtime's errors share no base class.
        logger.error("The inference model is damaged; `teamlore fetch_model` replaces it. %s", error)
        return None

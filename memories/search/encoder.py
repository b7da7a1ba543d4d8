"""Text to vectors, on this machine."""

import logging
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memories.search import model

logger = logging.getLogger(__name__)

Embedding = NDArray[np.float32]

WINDOW = 192
OVERLAP = 24
TITLE_TOKENS = 48
# More than any window's worth, so that a huge query is never tokenised whole.
WINDOW_CHARACTERS = 12 * WINDOW


class Encoder:
    def __init__(self, folder: Path) -> None:
        # Imported here so that the scheduler and most commands never load them.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # One thread survives gunicorn's fork, and requests already run side by side.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._opening, self._closing = self._tokenizer.encode("").ids

    def encode(self, window: list[int]) -> Embedding:
        ids = np.array([[self._opening, *window, self._closing]], dtype=np.int64)
        vector = self._session.run(None, {"ids": ids})[0][0]
        return vector / np.linalg.norm(vector)

    def windows(self, title: str, text: str) -> list[list[int]]:
        """Overlapping stretches of a memory, each under its title, so that any part can be found."""
        heading = self._tokens(f"{title}\n")[:TITLE_TOKENS]
        tokens = self._tokens(text)
        size = WINDOW - len(heading)
        starts = range(0, max(len(tokens) - OVERLAP, 1), size - OVERLAP)
        return [heading + tokens[start : start + size] for start in starts]

    def encode_query(self, query: str) -> list[Embedding]:
        """One vector, or for a long query two: people put the question before a log or after it."""
        head = self._tokens(query[:WINDOW_CHARACTERS])
        if len(head) <= WINDOW and len(query) <= WINDOW_CHARACTERS:
            return [self.encode(head)]
        last_paragraph = query.rstrip().rpartition("\n")[2][-WINDOW_CHARACTERS:]
        tail = self._tokens(last_paragraph)[-WINDOW // 4 :]
        return [self.encode(head[:WINDOW]), self.encode(tail)]

    def _tokens(self, text: str) -> list[int]:
        # Markers such as <|endoftext|> in users' text stay text.
        return self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids


_loading = threading.Lock()


def get_encoder() -> Encoder | None:
    """The encoder, or None while its files are missing or damaged; callers then go by words alone."""
    try:
        changed = model.graph_file().stat().st_mtime_ns
    except OSError:
        return None
    with _loading:
        return _load(model.folder(), changed)


@lru_cache(maxsize=2)
def _load(folder: Path, changed: int) -> Encoder | None:
    """`changed` is in the cache's key, so that running processes notice files that were fetched again."""
    try:
        return Encoder(folder)
    except Exception as error:
        # ONNX Runtime's errors share no base class.
        logger.error("The embedding model is damaged; `teamlore fetch_model` replaces it. %s", error)
        return None

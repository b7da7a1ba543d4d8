"""What search needs of any encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.encoding.choice import DEFAULT, Choice
from memories.encoding.scale import LESSONS, QUESTIONS, Scale

# Of length one. A matrix has one in each row.
Embedding = NDArray[np.float32]
# A stretch of text in whatever form its encoder takes.
Window = Sequence[Any]

WINDOW_TOKENS = 192
# More than any window's worth, so that a huge query is never tokenised whole.
WINDOW_CHARACTERS = 12 * WINDOW_TOKENS


class EncoderAway(Exception):
    """The endpoint gave no vectors. The message quotes nothing that was sent."""


class TextRefused(EncoderAway):
    """The endpoint is there, and will not take this text."""


class Encoder(ABC):
    # How many of a window's units make about one token.
    units_a_token = 1
    # How many windows are best encoded in one go.
    batch = 8
    # Fewer for a model that reads fewer.
    window_tokens = WINDOW_TOKENS
    # Set by `calibrate`, before an encoder is handed out.
    scale: Scale

    def __init__(self, choice: Choice) -> None:
        self.choice, self.name = choice, choice.name
        self.query_prefix, self.text_prefix = choice.query_prefix, choice.text_prefix

    @abstractmethod
    def units(self, text: str) -> Any:
        """The text as a sequence that can be cut and joined: tokens, or characters."""

    @abstractmethod
    def encode(
        self, windows: Sequence[Window], *, are_queries: bool = False, is_patient: bool = False
    ) -> list[Embedding]:
        """Only the worker is patient. May raise `EncoderAway`."""

    def encode_each(self, windows: Sequence[Window], *, are_queries: bool) -> Sequence[Embedding | None]:
        """For the worker. None stands for a text that is refused."""
        return self.encode(windows, are_queries=are_queries, is_patient=True)

    def windows(self, title: str, text: str) -> list[Window]:
        """Overlapping stretches of a memory, each under its title, so that any part can be found."""
        whole = self.window_tokens * self.units_a_token
        heading = self.units(f"{self.text_prefix}{title}\n")[: whole // 4]
        units, overlap, size = self.units(text), whole // 8, whole - len(heading)
        starts = range(0, max(len(units) - overlap, 1), size - overlap)
        return [heading + units[start : start + size] for start in starts]

    def query_windows(self, query: str) -> list[Window]:
        """One, or for a long query two: people put the question before a log or after it."""
        query = _without_outer_frames(query)
        prefix, size = self.query_prefix, self.window_tokens * self.units_a_token
        head = self.units(prefix + query[:WINDOW_CHARACTERS])
        if len(head) <= size and len(query) <= WINDOW_CHARACTERS:
            return [head]
        last_line = query.rstrip().rpartition("\n")[2][-WINDOW_CHARACTERS:]
        return [head[:size], self.units(prefix) + self.units(last_line)[-size // 4 :]]

    def encode_query(self, query: str) -> list[Embedding]:
        return self.encode(self.query_windows(query), are_queries=True)

    def calibrate(self) -> None:
        questions = [self.query_windows(question)[0] for question in QUESTIONS]
        lessons = [self.windows(*lesson)[0] for lesson in LESSONS]
        self.scale = Scale(
            np.array(self.encode(questions, are_queries=True, is_patient=True)),
            np.array(self.encode(lessons, is_patient=True)),
            is_default=self.name == DEFAULT,
        )


def _without_outer_frames(query: str) -> str:
    """A Python trace begins with its framework's frames, and only its last tells where it went wrong."""
    opening, heading, trace = query.partition("Traceback (most recent call last):")
    _, frame, innermost = trace.rpartition('  File "')
    return f"{opening}{heading}\n{frame}{innermost}" if frame else query


def unit(vectors: NDArray[Any]) -> Embedding:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return (vectors / np.maximum(lengths, 1e-9)).astype(np.float32, copy=False)

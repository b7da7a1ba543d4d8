"""What search needs of any encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.embeddings.settings import DEFAULT, MULTILINGUAL, Choice

# Made up, on subjects far from one another. Each question is answered by the memory beside it.
PROBES = [
    (
        "why do payment webhooks arrive twice",
        "Webhooks are retried",
        "Store each event's id and skip repeats.",
    ),
    ("migration locks the orders table", "Add indexes concurrently", "A plain index build blocks writes."),
    ("which package manager do we use", "Install with pnpm", "Never commit a lock file made by npm."),
    ("tests fail only around midnight", "Freeze the clock in tests", "Dates roll over during slow runs."),
    ("container is killed on start", "Raise the pod's memory limit", "The JVM needs 2 GB to boot."),
    ("login loops behind the proxy", "Forward the scheme header", "Secure cookies are dropped without it."),
    ("button is hidden on small screens", "The toolbar overflows", "Let the flex row wrap below 400 px."),
    ("rounding errors in invoices", "Keep money in whole cents", "Floats lose a cent on large totals."),
    ("how to roll back a release", "Redeploy the previous tag", "The pipeline keeps the last five builds."),
    ("garbled accents in the CSV export", "Write a byte order mark", "Excel otherwise guesses Latin-1."),
    ("app crashes when rotating the phone", "Keep state in the view model", "Activities are recreated."),
    ("our mail lands in spam", "Sign outgoing mail with DKIM", "The new domain has no reputation yet."),
    ("training loss becomes NaN", "Clip the gradients", "Half precision overflows at high learning rates."),
    ("linker cannot find the symbol", "List libraries after objects", "The order of flags matters to ld."),
    ("stale prices after an update", "Purge the CDN by tag", "Product pages are cached for an hour."),
    ("who approves a pull request", "Two reviews before merging", "One must come from a code owner."),
]
QUESTIONS = [question for question, _, _ in PROBES]
MEMORIES = [(title, body) for _, title, body in PROBES]

# The default model's mean cosine between a question above and another's memory, and its own.
UNRELATED = 0.723
ANSWERING = 0.815
# The same two for each built-in model. The second's match its cosines on real texts to the first's.
ANCHORS = {DEFAULT: (UNRELATED, ANSWERING), MULTILINGUAL: (0.701, 0.797)}

# Of length one. A matrix has one in each row.
Embedding = NDArray[np.float32]
# A stretch of text in whatever form its encoder takes.
Window = Sequence[Any]

HEADLINE_WEIGHT, HEADLINE_LENGTH = 0.125, 300
WINDOW_TOKENS = 192
# More than any window's worth, so that a huge query is never tokenised whole.
WINDOW_CHARACTERS = 12 * WINDOW_TOKENS


class Scale:
    """Puts any model's cosines on the default model's scale, so that one set of thresholds serves all."""

    def __init__(self, texts: Embedding, unrelated: float, answering: float) -> None:
        # They stand in for a workspace's memories while it has too few to tell what is usual.
        self.texts = texts
        self._known = [-1, unrelated, answering, 1]
        # Below what is unrelated, the line goes on as it does above.
        slope = (ANSWERING - UNRELATED) / max(self._known[2] - self._known[1], 1e-6)
        self._usual = [UNRELATED - slope * (1 + self._known[1]), UNRELATED, ANSWERING, 1]

    def likeness(self, cosines: NDArray[np.float32]) -> NDArray[np.float64]:
        """What the default model would make of two texts that this one gives these cosines."""
        return np.interp(cosines, self._known, self._usual)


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
        """A report's first line says what it is about, and is otherwise lost among the rest."""
        windows, title = self.query_windows(query), headline(query)
        found = self.encode([*windows, *(self.query_windows(title)[:1] if title else [])], are_queries=True)
        if title:
            # Not brought to length one again, so that its cosines stay on the scale of the thresholds.
            found[0] = (1 - HEADLINE_WEIGHT) * found[0] + HEADLINE_WEIGHT * found.pop()
        return found

    def calibrate(self) -> None:
        texts = np.array(self.encode([self.windows(*fields)[0] for fields in MEMORIES], is_patient=True))
        self.scale = Scale(texts, *(ANCHORS.get(self.name) or self._anchors(texts)))

    def _anchors(self, texts: Embedding) -> tuple[float, float]:
        questions = [self.query_windows(question)[0] for question in QUESTIONS]
        cosines = np.array(self.encode(questions, are_queries=True, is_patient=True)) @ texts.T
        return cosines[~np.eye(len(cosines), dtype=bool)].mean(), cosines.diagonal().mean()


def headline(query: str) -> str:
    """The first line of a longer query, if that is its title."""
    first, _, rest = query.strip().partition("\n")
    return first if rest and len(first) <= HEADLINE_LENGTH and not first.startswith("Traceback") else ""


def _without_outer_frames(query: str) -> str:
    """A Python trace begins with its framework's frames, and only its last tells where it went wrong."""
    opening, heading, trace = query.partition("Traceback (most recent call last):")
    _, frame, innermost = trace.rpartition('  File "')
    return f"{opening}{heading}\n{frame}{innermost}" if frame else query


def unit(vectors: NDArray[Any]) -> Embedding:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return (vectors / np.maximum(lengths, 1e-9)).astype(np.float32, copy=False)

"""What memory products amount to without an LLM. Both run in this process, over every document."""

import hashlib
import re
from collections import Counter, defaultdict

import numpy as np
from Stemmer import Stemmer

from memories.bench.beir import Document
from memories.encoding import fetching
from memories.encoding.choice import Choice
from memories.encoding.local import LocalEncoder
from memories.search.terms import STOP_WORDS

MINILM = Choice("Xenova/all-MiniLM-L6-v2")
MINILM_TOKENS = 254
SATURATION, LENGTH_WEIGHT = 1.2, 0.75


class BM25:
    name = "BM25"

    def __init__(self, documents: list[Document]) -> None:
        counted = [Counter(_words(document.whole)) for document in documents]
        lengths = np.array([counts.total() for counts in counted])
        self._damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / lengths.mean())
        postings = defaultdict(list)
        for place, counts in enumerate(counted):
            for word, count in counts.items():
                postings[word].append((place, count))
        self._postings = {word: np.array(each).T for word, each in postings.items()}

    def rank(self, query: str, limit: int) -> list[int]:
        scores = np.zeros(len(self._damping))
        for word in set(_words(query)) & self._postings.keys():
            places, counts = self._postings[word]
            rarity = np.log(1 + (len(scores) - len(places) + 0.5) / (len(places) + 0.5))
            scores[places] += rarity * counts * (SATURATION + 1) / (counts + self._damping[places])
        return [place for place in np.argsort(-scores)[:limit].tolist() if scores[place]]


class MiniLM:
    name = "all-MiniLM-L6-v2"

    def __init__(self, documents: list[Document]) -> None:
        if not fetching.has_encoder(MINILM):
            fetching.fetch_encoder(MINILM)
        self._encoder = LocalEncoder(MINILM.folder, MINILM)
        # They take minutes to make, and tuning asks the same set again and again.
        texts = [document.whole for document in documents]
        kept = MINILM.folder / f"{hashlib.sha256(repr(texts).encode()).hexdigest()[:16]}.npy"
        if not kept.exists():
            np.save(kept, [self._encode(text) for text in texts])
        self._vectors = np.load(kept)

    def rank(self, query: str, limit: int) -> list[int]:
        return np.argsort(-(self._vectors @ self._encode(query)))[:limit].tolist()

    def _encode(self, text: str) -> np.ndarray:
        return self._encoder.encode([self._encoder.units(text)[:MINILM_TOKENS]])[0]


def _words(text: str) -> list[str]:
    return Stemmer("english").stemWords(
        [one for one in re.findall(r"\w+", text.lower()) if one not in STOP_WORDS]
    )

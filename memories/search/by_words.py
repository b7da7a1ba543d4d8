"""How far each candidate has a query's words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memories.search.candidates import Candidate
from memories.search.hashing import Hashes
from memories.search.lexical import Wording

SATURATION = 2
LENGTH_WEIGHT = 0.7

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class ByWords:
    """Each has a number for each candidate."""

    # BM25, over the length of the query's vector of rarities, so that long and short queries compare.
    strength: Scores
    # The share of the query, weighed by rarity, that it has; that it was called irrelevant for;
    share: Scores
    shunned: Scores
    # and of the query's identifiers, codes and paths that it has whole.
    identifiers: Scores


def by_words(wording: Wording, candidates: list[Candidate], mean_length: float) -> ByWords:
    worth = wording.weights * wording.rarities
    if not len(worth):
        return ByWords(*[np.zeros(len(candidates))] * 4)

    def total(owners: NDArray[np.int64], values: Scores) -> Scores:
        return np.bincount(owners, values, len(candidates)).astype(float)

    owners, terms, is_shared = _shared(wording.hashes, [one.hashes for one in candidates])
    counts = np.concatenate([one.counts for one in candidates])[is_shared].astype(float)
    lengths = np.array([one.length for one in candidates])[owners]
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / mean_length)
    bm25 = total(owners, worth[terms] * counts * (SATURATION + 1) / (counts + damping))
    exact = worth * wording.weights * wording.is_identifier
    shunners, shunned_terms, _ = _shared(wording.hashes, [one.shunned for one in candidates])
    return ByWords(
        strength=bm25 / np.sqrt(worth @ wording.rarities),
        share=total(owners, worth[terms]) / worth.sum(),
        shunned=total(shunners, worth[shunned_terms]) / worth.sum(),
        identifiers=total(owners, exact[terms]) / max(exact.sum(), 1e-9),
    )


def _shared(
    wanted: Hashes, lists: list[Hashes]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
    """For each hash in the lists that is among the sorted `wanted`: which list has it, and which it is."""
    hashes = np.concatenate(lists)
    owners = np.repeat(np.arange(len(lists)), [len(one) for one in lists])
    places = np.searchsorted(wanted, hashes) % len(wanted)
    is_shared = wanted[places] == hashes
    return owners[is_shared], places[is_shared], is_shared

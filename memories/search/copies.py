"""Keeps near-copies from filling an answer."""

from memories.search.candidates import Candidate

# Two are shown, because the one word in which they differ may be the one that matters.
MOST_ALIKE = 2
SHARED_TERMS = 0.7


def is_one_too_many(candidate: Candidate, ahead: list[Candidate]) -> bool:
    own = set(candidate.hashes.tolist())
    return sum(_shares_most(own, other) for other in ahead) >= MOST_ALIKE


def _shares_most(own: set[int], other: Candidate) -> bool:
    sizes = len(own), len(other.hashes)
    if min(sizes) < SHARED_TERMS * max(sizes):
        return False
    shared = len(own.intersection(other.hashes.tolist()))
    return shared >= SHARED_TERMS * (sum(sizes) - shared)

"""Which older memories are on the same subject as a later one.

A cosine alone does not tell: among many memories on Vim every one has a near neighbour, and two decisions on
hosting may be far apart. What tells is how far an older memory stands out from the next nearest.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from memories.conflicts import sentences
from memories.embeddings.base import Embedding, Encoder, unit
from memories.models import Kind, Memory
from memories.search import vector_index
from memories.search.semantic import neighbours

NEAREST = 12
# One this alike is worth a look even in a crowd, where none stands out.
ALIKE = 0.92
# The first two may both be on the subject, so the usual likeness is that of the eight after them.
USUAL = slice(2, 10)
USUAL_WEIGHT = 0.9
# What one team's memories have in common, for a domain that has too few to tell.
LEAST_USUAL = 0.795
UNRELATED = 0.76
CHANGE_WEIGHT = 0.1
# A few memories say little about which words are rare, so they are counted among this many others.
PADDING = 10


@dataclass(frozen=True)
class Older:
    memory: Memory
    # The best cosine between a window of each.
    likeness: float
    # How far it stands out: about 0.1 for an ordinary neighbour, and 0.15 or more on the same subject.
    standing: float


def nearest_older(memory: Memory, opening: Embedding, encoder: Encoder) -> list[Older]:
    """By the opening alone, which is all that a writer should wait for."""
    found = neighbours(memory, opening, encoder, limit=NEAREST, written="<")
    standings = _standings([likeness for _, likeness in found])
    return [Older(*pair, standing) for pair, standing in zip(found, standings, strict=True)]


def weigh_older(memory: Memory, encoder: Encoder) -> list[Older]:
    """By their whole texts, and by what the later one says has changed. The most outstanding is first."""
    if (own := vector_index.stored([memory], encoder.name).get(memory.pk)) is None:
        return []
    others = [other for other, _ in neighbours(memory, own[0], encoder, limit=NEAREST, written="<")]
    vectors = vector_index.stored(others, encoder.name)
    others = [other for other in others if other.pk in vectors]
    whole, scale = unit(own.mean(axis=0)), encoder.scale.likeness
    alike = [float(scale(unit(vectors[other.pk].mean(axis=0)) @ whole)) for other in others]
    rows = zip(others, _standings(alike), _changed(memory, others), strict=True)
    found = [
        Older(other, float(scale((vectors[other.pk] @ own.T).max())), standing + CHANGE_WEIGHT * changed)
        for other, standing, changed in rows
    ]
    return sorted(found, key=lambda one: -one.standing)


def are_apart(one: Memory, other: Memory) -> bool:
    return bool(one.repo and other.repo) and one.repo != other.repo


def may_meet(one: Memory, other: Memory) -> bool:
    """What a repository has agreed or imported, or says of its own files, holds only there."""
    is_local = any(
        each.kind in (Kind.CONVENTION, Kind.DECISION) or each.paths or each.source for each in (one, other)
    )
    return not (is_local and are_apart(one, other))


def text_of(memory: Memory) -> sentences.Text:
    return sentences.read(*memory.wording)


def _standings(likenesses: list[float]) -> list[float]:
    nearest = sorted(likenesses, reverse=True) + [UNRELATED] * USUAL.stop
    usual = max(fmean(nearest[USUAL]), LEAST_USUAL)
    return [likeness - USUAL_WEIGHT * usual for likeness in likenesses]


def _changed(memory: Memory, others: list[Memory]) -> list[float]:
    """For each, the cosine of its words with those of the later one's sentences such as "We no longer..."."""
    news = _counted(one for one in text_of(memory).sentences if one.tells_of_change)
    if not news:
        return [0] * len(others)
    counts = [_counted(text_of(one).sentences) for one in others]
    spread = Counter(term for each in (*counts, text_of(memory).terms) for term in each)

    def weighted(each: Counter[str]) -> dict[str, float]:
        rarities = {term: math.log((len(others) + PADDING) / (spread[term] + 0.5)) for term in each}
        weights = {term: (1 + math.log(count)) * rarities[term] for term, count in each.items()}
        length = math.hypot(*weights.values()) or 1
        return {term: weight / length for term, weight in weights.items()}

    wanted = weighted(news)
    return [sum(weight * wanted.get(term, 0) for term, weight in weighted(each).items()) for each in counts]


def _counted(some: Iterable[sentences.Sentence]) -> Counter[str]:
    return Counter(term for sentence in some for term in sentence.terms)

"""Matching by meaning."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

import numpy as np

from memories.client.notes.files import OF_A_COMMIT
from memories.embeddings.base import Embedding, Encoder
from memories.models import Memory, Status
from memories.search import sql, vector_index
from memories.search.candidates import Candidate, Filters
from memories.search.corpus_stats import CorpusStats
from memories.search.lexical import Scores

# Several windows of one memory may all be near. The second is for when a few long ones were.
VECTORS_A_MEMORY = (1.25, 25)
LEAST_BREADTH = 48
MOST_BREADTH = 1_000
MOST_ALIKE, RELATED = 3, 0.80

# With sorting discouraged the planner takes a domain's graph if it has one, whatever its statistics say.
BY_GRAPH = """
    SET LOCAL enable_sort = off; SET LOCAL jit = off;
    SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = {breadth};
"""
# The check stands outside, so that it is made only on the nearest, until enough have passed.
IN_ONE_DOMAIN = """(
    SELECT memory_id, distance FROM (
        SELECT memory_id, chunk IS NOT NULL AS is_own,
            embedding::halfvec({size}) <#> %(query)s::halfvec({size}) AS distance
        FROM memories_vector WHERE domain_id = '{domain}' AND model = %(model)s ORDER BY distance OFFSET 0
    ) AS nearest WHERE {condition} LIMIT %(limit)s
)"""
EXACTLY = """
    SET LOCAL jit = off;
    SELECT memory_id, embedding <#> %(query)s::halfvec AS distance FROM memories_vector
    WHERE domain_id = ANY(%(domains)s) AND model = %(model)s AND {condition} ORDER BY distance LIMIT %(limit)s
"""

# The opening says what a memory is about. By its best window, a long one would win by having more tries.
BEST_WEIGHT, OPENING_WEIGHT, MEAN_WEIGHT = 0.45, 0.3, 0.25
# The end of a long query is as often noise as it is the question.
ENDING_HANDICAP = 0.08
MOST_FROM_USE = 0.35
MOST_LIKENESS_FROM_USE = 0.05


def nearest(
    embedding: Embedding, among: Filters, domains: Collection[UUID], model: str, limit: int
) -> dict[UUID, float]:
    """Memories with the cosine of their best vector, nearest first."""
    found: dict[UUID, float] = {}
    for each in VECTORS_A_MEMORY:
        most = math.ceil(limit * each)
        rows = _nearest_vectors(embedding, among, list(domains), model, most)
        for memory, distance in sorted(rows, key=lambda row: row[1]):
            if len(found) < limit:
                found.setdefault(memory, -distance)
        if len(rows) < most or len(found) > limit / 2:
            break
    return found


def _nearest_vectors(
    embedding: Embedding, among: Filters, domains: list[UUID], model: str, most: int
) -> list[tuple[UUID, float]]:
    if not domains:
        return []
    values = {"query": vector_index.literal(embedding), "model": model, "limit": most, "domains": domains}
    if among.is_few:
        return sql.select(EXACTLY.format(condition=among.condition), values)
    return sql.select(_by_domain(among, domains, len(embedding), most), values)


def _by_domain(among: Filters, domains: list[UUID], size: int, most: int) -> str:
    """Each is asked apart, so that a huge one takes nothing from a small one."""
    parts = (IN_ONE_DOMAIN.format(size=size, domain=one, condition=among.condition) for one in domains)
    return BY_GRAPH.format(breadth=min(max(most, LEAST_BREADTH), MOST_BREADTH)) + " UNION ALL ".join(parts)


def neighbours(
    memory: Memory, embedding: Embedding, encoder: Encoder, *, limit: int, written: Literal["<", ">", ""] = ""
) -> list[tuple[Memory, float]]:
    """The nearest active memories of its domain, with their likeness: any, or those before or after it.

    Those made of commits are left out: they are history, which nothing contradicts or replaces.
    """
    when = f"AND m.written_at {written} '{memory.written_at.isoformat()}'" if written else ""
    also = f"{when} AND m.source !~ '{OF_A_COMMIT}'"
    active = Filters.with_status(Status.ACTIVE, domains=[memory.domain_id], also=also)
    # A query that a memory once helped with is not something that it says.
    among = Filters(active.domains, f"is_own AND memory_id != '{memory.pk}' AND {active.condition}")
    found = nearest(embedding, among, among.domains, encoder.name, limit)
    memories = {one.pk: one for one in sql.fetch(Memory, "id = ANY(%s::uuid[])", sql.array(found))}
    likenesses = encoder.scale.likeness(np.array([*found.values()])).tolist()
    return [
        (memories[pk], likeness) for pk, likeness in zip(found, likenesses, strict=True) if pk in memories
    ]


def most_alike(
    memory: Memory, encoder: Encoder | None, floor: float = RELATED, written: Literal["<", ">", ""] = ""
) -> list[Memory]:
    """The few nearest to its stored opening."""
    if not encoder or (own := vector_index.stored([memory], encoder.name).get(memory.pk)) is None:
        return []
    near = neighbours(memory, own[0], encoder, limit=MOST_ALIKE, written=written)
    return [other for other, likeness in near if likeness >= floor]


@dataclass(frozen=True)
class ByMeaning:
    """Each has a number for each candidate, which is NaN for one that has no vector yet."""

    nearness: Scores
    crowding: Scores
    # How much nearer one of the queries is that it helped with.
    from_use: Scores
    # Its best cosine, on the scale that thresholds are set on.
    likeness: Scores


def by_meaning(
    queries: list[Embedding], candidates: list[Candidate], background: CorpusStats, encoder: Encoder | None
) -> ByMeaning:
    scores = np.full((4, len(candidates)), np.nan)
    encoded = [
        (place, one.windows, one.embeddings)
        for place, one in enumerate(candidates)
        if one.embeddings is not None
    ]
    if not (encoder and queries and encoded):
        return ByMeaning(*scores)
    places, windows, matrices = zip(*encoded, strict=True)
    sizes = [len(matrix) for matrix in matrices]
    starts = np.cumsum([0, *sizes[:-1]])
    is_own = np.arange(sum(sizes)) < np.repeat(starts + windows, sizes)

    def best(values: Scores) -> tuple[Scores, Scores]:
        """Of each candidate's own windows, and of all its vectors."""
        return np.maximum.reduceat(np.where(is_own, values, -1), starts), np.maximum.reduceat(values, starts)

    stored, asked = np.concatenate(matrices), np.array(queries)
    centred = background.centred(stored)
    cosines = (centred @ background.centred(asked).T - ENDING_HANDICAP * np.arange(len(asked))).max(axis=1)
    own, taught = best(cosines)
    mean = np.add.reduceat(cosines * is_own, starts) / windows
    own_likeness, taught_likeness = best(encoder.scale.likeness((stored @ asked.T).max(axis=1)))
    scores[:, places] = (
        BEST_WEIGHT * own + OPENING_WEIGHT * cosines[starts] + MEAN_WEIGHT * mean,
        background.crowding(centred[starts]),
        np.minimum(taught - own, MOST_FROM_USE),
        np.minimum(taught_likeness, own_likeness + MOST_LIKENESS_FROM_USE),
    )
    return ByMeaning(*scores)

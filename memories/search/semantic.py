"""Nearness in meaning."""

from collections.abc import Iterable
from functools import cached_property
from uuid import UUID

import numpy as np
from django.db.models import Min, QuerySet
from pgvector import HalfVector
from pgvector.django import CosineDistance

from memories.models import Memory, Vector
from memories.search import model
from memories.search.encoder import Embedding

SAMPLE = 128
# How many sampled memories the model's usual figures count for; they carry a small workspace.
PRIOR = 16
CHUNKS_A_MEMORY = 3


class Meaning:
    def __init__(self, embedding: Embedding) -> None:
        distance = CosineDistance("embedding", HalfVector(embedding))
        self.vectors = Vector.objects.filter(model=model.NAME).annotate(distance=distance)

    def nearest(self, among: QuerySet[Memory], limit: int) -> dict[UUID, float]:
        """Memories with the cosine of their best chunk, nearest first."""
        chunks = self.vectors.filter(memory__in=among.order_by()).order_by("distance")
        nearest: dict[UUID, float] = {}
        for memory, distance in chunks.values_list("memory", "distance")[: limit * CHUNKS_A_MEMORY]:
            if len(nearest) < limit:
                nearest.setdefault(memory, 1 - distance)
        return nearest

    def cosines(self, memories: Iterable[UUID]) -> dict[UUID, float]:
        best = self.vectors.filter(memory__in=memories).values_list("memory").annotate(Min("distance"))
        return {memory: 1 - distance for memory, distance in best}

    def standardise(self, cosine: float) -> float:
        mean, spread = self._background
        return (cosine - mean) / spread

    @cached_property
    def _background(self) -> tuple[float, float]:
        # Ids are random, so the first few are a fair sample.
        sample = 1 - np.array(self.vectors.order_by("id").values_list("distance", flat=True)[:SAMPLE])
        weight = len(sample) + PRIOR
        mean = (sample.sum() + PRIOR * model.USUAL_COSINE) / weight
        if len(sample) < PRIOR:
            return mean, model.USUAL_SPREAD
        return mean, np.sqrt((len(sample) * sample.var() + PRIOR * model.USUAL_SPREAD**2) / weight)


def neighbours(
    memory: Memory, embeddings: list[Embedding], *, limit: int, floor: float
) -> list[tuple[Memory, float]]:
    """The active memories of the same domain that are most like any part of this one."""
    others = Memory.objects.filter(domain_id=memory.domain_id, status="active").exclude(pk=memory.pk)
    best: dict[UUID, float] = {}
    for embedding in embeddings:
        for other, cosine in Meaning(embedding).nearest(others, limit).items():
            best[other] = max(cosine, best.get(other, 0))
    chosen = sorted((other for other in best if best[other] >= floor), key=lambda other: -best[other])[:limit]
    found = others.in_bulk(chosen)
    return [(found[other], best[other]) for other in chosen if other in found]

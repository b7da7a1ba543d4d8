"""Any number of made-up memories, each a blend of two real documents in its words and in its vector."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from memories.actions import loading
from memories.actions.bulk import MOST_AT_ONCE
from memories.bench.beir import Document
from memories.bench.scratch import Progress, Scratch
from memories.encoding.base import Encoder, unit
from memories.models import Memory, Vector, signature
from memories.search import census, graphs, sql, vectors, words
from workspaces import scope

SOURCES = 1_000
# From each of the two documents.
CHARACTERS = 300
NOISE = 0.2


@dataclass(frozen=True)
class Blend:
    lesson: dict[str, str]
    sources: list[int]


class Blender:
    def __init__(self, documents: list[Document], encoder: Encoder) -> None:
        self._chance, self.encoder = random.Random(1), encoder
        self.sources = [one.lesson for one in self._chance.sample(documents, min(SOURCES, len(documents)))]
        windows = [encoder.windows(one["title"], one["body"][:CHARACTERS])[0] for one in self.sources]
        # So that a kept workspace is not given the same lessons again.
        self._chance.seed()
        self._vectors = np.array(encoder.encode(windows, is_patient=True))

    def blends(self, count: int) -> Iterator[Blend]:
        for _ in range(count):
            places = self._chance.choices(range(len(self.sources)), k=2)
            first, second = (self.sources[place] for place in places)
            body = f"{self._stretch(first)}\n{self._stretch(second)}\nSee T{self._chance.getrandbits(40):x}."
            yield Blend({"title": first["title"], "body": body}, places)

    def fill(self, scratch: Scratch, size: int, progress: Progress) -> None:
        """Straight into the database, since encoding so many would take hours."""
        blends = list(self.blends(size - Memory.objects.count()))
        memories = [self._memory(blend, scratch) for blend in blends]
        for start in range(0, len(memories), MOST_AT_ONCE):
            progress(f"{start:,} of {size:,} stored")
            with scope.changing():
                loading.insert_all(memories[start : start + MOST_AT_ONCE], actor=scratch.writer)
            words.file_postings()
        # In one transaction, or the worker would start the graph early and each would be added to it singly.
        with scope.writing():
            loading.copy(self._vector_rows(memories, blends))
        progress("building the graph")
        sql.rows("VACUUM ANALYZE memories_memory, memories_terms, memories_vector")
        census.recount()
        graphs.tend(wait=True)

    def _stretch(self, source: dict[str, str]) -> str:
        start = self._chance.randrange(max(len(source["body"]) - CHARACTERS, 1))
        return source["body"][start : start + CHARACTERS].strip()

    def _memory(self, blend: Blend, scratch: Scratch) -> Memory:
        done = {"encoded_with": self.encoder.name, "is_judged": True, "is_anchored": True}
        domain = scratch.writer.domain_for("")
        memory = Memory(**blend.lesson, **done, **signature(scratch.writer), domain_id=domain.pk)
        memory.fingerprint = memory.make_fingerprint()
        return memory

    def _vector_rows(self, memories: list[Memory], blends: list[Blend]) -> Iterator[Vector]:
        chance, size = np.random.default_rng(1), self._vectors.shape[1]
        for memory, blend in zip(memories, blends, strict=True):
            share = chance.uniform(0.5, 0.8)
            mixed: np.ndarray = np.dot([share, 1 - share], self._vectors[blend.sources])
            embedding = vectors.literal(unit(mixed + NOISE * unit(chance.normal(size=(1, size)))[0]))
            place = {"memory_id": memory.pk, "domain_id": memory.domain_id}
            yield Vector(**place, model=self.encoder.name, chunk=0, embedding=embedding)

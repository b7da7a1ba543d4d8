"""Measures speed, in workspaces that are filled with synthetic memories."""

import os
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle, islice
from statistics import median

import numpy as np

from memories import tasks
from memories.actions import bulk
from memories.actions.bulk import MOST_AT_ONCE
from memories.bench import server
from memories.bench.quality import Document, RetrievalSet
from memories.bench.server import Caller, Progress, Row, Scratch
from memories.embeddings.base import Encoder, unit
from memories.models import Memory, signature
from memories.search import corpus_stats, hnsw, sql, vector_index, word_index
from memories.search.models import Vector
from workspaces.errors import Refusal
from workspaces.tenancy import scope

SOURCES = 1_000
# From each of the two documents.
CHARACTERS = 300
NOISE = 0.2

SHORT_WORDS = 12
QUERIES = 300
CLIENTS = 16
SECONDS = 8
MEMORIES = 40
BULK = 5_000


@dataclass(frozen=True)
class Blend:
    fields: dict[str, str]
    sources: list[int]


class Blender:
    def __init__(self, documents: list[Document], encoder: Encoder) -> None:
        self._chance, self.encoder = random.Random(1), encoder
        self.sources = [one.fields for one in self._chance.sample(documents, min(SOURCES, len(documents)))]
        windows = [encoder.windows(one["title"], one["body"][:CHARACTERS])[0] for one in self.sources]
        # So that a kept workspace is not given the same memories again.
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
                bulk.insert_all(memories[start : start + MOST_AT_ONCE], actor=scratch.writer)
            word_index.file_postings()
        # In one transaction, or the worker would start the graph early and each would be added to it singly.
        with scope.writing():
            bulk.copy(self._vector_rows(memories, blends))
        progress("building the graph")
        sql.rows("VACUUM ANALYZE memories_memory, memories_terms, memories_vector")
        corpus_stats.recount()
        hnsw.update(wait=True)

    def _stretch(self, source: dict[str, str]) -> str:
        start = self._chance.randrange(max(len(source["body"]) - CHARACTERS, 1))
        return source["body"][start : start + CHARACTERS].strip()

    def _memory(self, blend: Blend, scratch: Scratch) -> Memory:
        done = {"encoded_with": self.encoder.name, "is_judged": True, "is_anchored": True}
        domain = scratch.writer.domain_for("")
        memory = Memory(**blend.fields, **done, **signature(scratch.writer), domain_id=domain.pk)
        memory.fingerprint = memory.make_fingerprint()
        return memory

    def _vector_rows(self, memories: list[Memory], blends: list[Blend]) -> Iterator[Vector]:
        chance, size = np.random.default_rng(1), self._vectors.shape[1]
        for memory, blend in zip(memories, blends, strict=True):
            share = chance.uniform(0.5, 0.8)
            mixed: np.ndarray = np.dot([share, 1 - share], self._vectors[blend.sources])
            embedding = vector_index.literal(unit(mixed + NOISE * unit(chance.normal(size=(1, size)))[0]))
            place = {"memory_id": memory.pk, "domain_id": memory.domain_id}
            yield Vector(**place, model=self.encoder.name, chunk=0, embedding=embedding)


class SpeedTest:
    def __init__(self, data: RetrievalSet, blender: Blender, scratch: Scratch, effort: float) -> None:
        """`effort` is the share of the usual measuring that is done."""
        self.seconds, self.texts, self.loaded = SECONDS * effort, int(MEMORIES * effort), int(BULK * effort)
        self.blender, self.encoder, self.scratch = blender, blender.encoder, scratch
        asked = [query.text for query in data.queries] or [one["title"] for one in blender.sources]
        self.queries = [
            " ".join(query.split()[:SHORT_WORDS]) for query in islice(cycle(asked), int(QUERIES * effort))
        ]

    def searching(self) -> Row:
        # Every thread of the server opens its connections first.
        self._rate(self._searcher, CLIENTS, self.seconds / 8)
        search = self._searcher()
        # In turns, so that a busy moment slows both alike.
        pairs = [
            (_seconds(search, query), _seconds(self.encoder.encode_query, query)) for query in self.queries
        ]
        served, encoded = zip(*pairs, strict=True)
        rate, errors = self._rate(self._searcher, CLIENTS, self.seconds)
        limit, _ = self._rate(lambda: self.encoder.encode_query, os.cpu_count() or 1, self.seconds / 2)
        return server.latency(served) | {
            "encoding ms": median(encoded) * 1000,
            f"{CLIENTS} clients /s": rate,
            "errors": errors,
            "encoding /s": limit,
            "PSS MB": server.megabytes(),
        }

    def learning(self) -> Row:
        served, encoded = [], []
        for blend in self.blender.blends(self.texts):
            fields = blend.fields
            served.append(_seconds(lambda one: self.scratch.writing.tool("lore_learn", **one), fields))
            # So that the worker's part of one memory is not timed with the next.
            while tasks.unfinished().exists():
                time.sleep(0.05)
            encoded.append(_seconds(self.encoder.encode, self.encoder.windows(*fields.values())))
        return server.latency(served) | {
            "encoding ms": median(encoded) * 1000,
            "PSS MB": server.megabytes(),
        }

    def bulk(self) -> Row:
        texts = [blend.fields for blend in self.blender.blends(self.loaded)]
        windows = [window for one in texts[::50] for window in self.encoder.windows(*one.values())]
        alone = len(windows) / _seconds(self.encoder.encode, windows)
        stored = self.loaded / _seconds(self.scratch.load, texts)
        if not self.scratch.asking.search(texts[-1]["body"].rpartition(" ")[2], 1):
            raise Refusal("The last memory of a bulk load was not found by its words.")
        search, served = self._searcher(), []
        started, before = time.perf_counter(), Vector.objects.count()
        for query in self.queries[: int(3 * self.seconds)]:
            served.append(_seconds(search, query))
            time.sleep(1)
        made = (Vector.objects.count() - before) / (time.perf_counter() - started)
        row = {
            "by words /s": stored,
            "vectors /s": made,
            "encoding /s": alone,
            "search median ms": median(served) * 1000,
        }
        return row | {"PSS MB": server.megabytes()}

    def cancel_indexing(self) -> None:
        """What is left of the bulk load would keep it busy during the next measurement."""
        with scope.writing():
            Memory.objects.filter(is_judged=False).update(encoded_with=self.encoder.name, is_judged=True)

    def _searcher(self) -> Callable[[str], object]:
        caller = Caller(self.scratch.asking.key)

        def search(query: str) -> None:
            caller.tool("lore_search", query=query)
            if caller.was_throttled:
                raise SystemExit("The rate limit is in the way. Start the server with TEAMLORE_RATE_LIMIT=0.")

        return search

    def _rate(
        self, make: Callable[[], Callable[[str], object]], threads: int, seconds: float
    ) -> tuple[float, int]:
        """Answers a second, and how many failed."""
        started = time.perf_counter()

        def run(offset: int) -> list[bool]:
            step, outcomes = make(), []
            for query in islice(cycle(self.queries), offset * len(self.queries) // threads, None):
                if time.perf_counter() > started + seconds:
                    break
                try:
                    step(query)
                except Refusal:
                    outcomes.append(False)
                else:
                    outcomes.append(True)
            return outcomes

        with ThreadPoolExecutor(threads) as pool:
            outcomes = [outcome for some in pool.map(run, range(threads)) for outcome in some]
        return outcomes.count(True) / (time.perf_counter() - started), outcomes.count(False)


def _seconds(step: Callable[..., object], argument: object) -> float:
    return server.timed(step, [argument])[1][0]

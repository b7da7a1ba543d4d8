"""Is it fast, however much it holds? Each figure stands beside what the encoder alone takes."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from statistics import median

from memories import tasks
from memories.bench import figures, footprint
from memories.bench.beir import RetrievalSet
from memories.bench.caller import Caller
from memories.bench.figures import Row
from memories.bench.scratch import Scratch
from memories.bench.synthetic import Blender
from memories.models import Memory, Vector
from workspaces import scope
from workspaces.errors import Refusal

SHORT_WORDS = 12
QUERIES = 300
CLIENTS = 16
SECONDS = 8
LESSONS = 40
BULK = 5_000


class Race:
    def __init__(self, data: RetrievalSet, blender: Blender, scratch: Scratch, effort: float) -> None:
        """`effort` is the share of the usual measuring that is done."""
        self.seconds, self.lessons, self.loaded = SECONDS * effort, int(LESSONS * effort), int(BULK * effort)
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
        return figures.latency(served) | {
            "encoding ms": median(encoded) * 1000,
            f"{CLIENTS} clients /s": rate,
            "errors": errors,
            "encoding /s": limit,
            "PSS MB": footprint.megabytes(),
        }

    def learning(self) -> Row:
        served, encoded = [], []
        for blend in self.blender.blends(self.lessons):
            lesson = blend.lesson
            served.append(_seconds(lambda one: self.scratch.writing.tool("lore_learn", **one), lesson))
            # So that the worker's part of one lesson is not timed with the next.
            while tasks.unfinished().exists():
                time.sleep(0.05)
            encoded.append(_seconds(self.encoder.encode, self.encoder.windows(*lesson.values())))
        return figures.latency(served) | {
            "encoding ms": median(encoded) * 1000,
            "PSS MB": footprint.megabytes(),
        }

    def bulk(self) -> Row:
        lessons = [blend.lesson for blend in self.blender.blends(self.loaded)]
        windows = [window for one in lessons[::50] for window in self.encoder.windows(*one.values())]
        alone = len(windows) / _seconds(self.encoder.encode, windows)
        stored = self.loaded / _seconds(self.scratch.load, lessons)
        if not self.scratch.asking.search(lessons[-1]["body"].rpartition(" ")[2], 1):
            raise Refusal("The last lesson of a bulk load was not found by its words.")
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
        return row | {"PSS MB": footprint.megabytes()}

    def call_off_the_worker(self) -> None:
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
                outcomes.append(_succeeds(step, query))
            return outcomes

        with ThreadPoolExecutor(threads) as pool:
            outcomes = [outcome for some in pool.map(run, range(threads)) for outcome in some]
        return outcomes.count(True) / (time.perf_counter() - started), outcomes.count(False)


def _seconds(step: Callable[..., object], argument: object) -> float:
    return figures.timed(step, [argument])[1][0]


def _succeeds(step: Callable[[str], object], query: str) -> bool:
    try:
        step(query)
    except Refusal:
        return False
    return True

"""Does the right memory come first, and nothing when nothing fits?"""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Any

from django.utils import timezone

from memories.actions.withdrawing import Writer
from memories.bench import figures
from memories.bench.baselines import BM25, MiniLM
from memories.bench.beir import Query, RetrievalSet
from memories.bench.figures import Row
from memories.bench.scratch import Progress, Scratch
from memories.teamwork.tickets.withdrawing import withdraw

Hits = list[dict[str, Any]]
Tables = Iterator[tuple[str, dict[str, Row]]]

# MRR counts places up to this one.
LIMIT = 10
# Only what a search has served can be confirmed, and MCP serves this many at most.
CONFIRMABLE = 20
MOST_FOREIGN = 200


class Trial:
    def __init__(self, data: RetrievalSet, half: str, scratch: Scratch, progress: Progress) -> None:
        self.data, self.queries, self.scratch, self.progress = data, data.half(half), scratch, progress
        self.half = half
        self.ids = scratch.load([document.lesson for document in data.documents])
        scratch.wait_for_the_worker(progress)
        self.answers, self.seconds = self._ask(self.queries)

    def ranking(self) -> Tables:
        rows = {"Teamlore, over HTTP": self._scores(self.answers) | figures.latency(self.seconds)}
        for kind in (BM25, MiniLM):
            self.progress(kind.name)
            ranks = partial(kind(self.data.documents).rank, limit=LIMIT)
            found, seconds = figures.timed(ranks, [query.text for query in self.queries])
            places = [_place(query.answers, one) for query, one in zip(self.queries, found, strict=True)]
            rows[f"{kind.name}, in process"] = figures.scores(places) | figures.latency(seconds)
        size = f"{len(self.data.documents):,} documents, {len(self.queries):,} queries ({self.half})"
        yield f"{self.data.name}: {size}", rows

    def silence(self, foreign: Sequence[RetrievalSet]) -> Tables:
        self.progress("unasked retrieval")
        asked = list(zip(self.queries, self.answers, strict=True))
        firsts = [(query, hits[0]) for query, hits in asked if hits and hits[0]["id"] in self._right(query)]
        strong = [[hit for hit in hits[:5] if not hit["weak"]] for hits in self.answers]
        own = {
            "first hits given unasked": fmean(
                [hit["id"] in self.scratch.asking.prompt(query.text) for query, hit in firsts] or [0]
            ),
            "in five and not weak": self._scores(strong)["in five"],
        }
        rows = {self.data.name: own}
        for other in foreign:
            queries = other.half(self.half)
            queries = queries[:: -(-len(queries) // MOST_FOREIGN)]
            rows[other.name] = {
                "hooks silent": fmean(not self.scratch.asking.prompt(query.text) for query in queries),
                "empty or all weak": fmean(
                    all(hit["weak"] for hit in hits) for hits in self._ask(queries, 5)[0]
                ),
            }
        yield "Queries from", rows

    def learning(self) -> Tables:
        """Confirms the other half's answers as an agent would, asks again, and then takes that back."""
        started, asking = timezone.now(), self.scratch.asking
        others = [query for query in self.data.queries if query.half != self.half]
        confirmed = 0
        for query in others:
            self.progress(f"{confirmed:,} confirmed")
            served = [hit["id"] for hit in asking.search(query.text, CONFIRMABLE)]
            if place := _place(self._right(query), served):
                asking.api(f"memories/{served[place - 1]}/reactions", {"verdict": "helped"})
                confirmed += 1
        rows = {
            "before": self._scores(self.answers),
            f"{confirmed:,} of {len(others):,} confirmed": self._again(),
        }
        asker = self.scratch.asker
        withdraw(Writer(asker.name, started, person_id=asker.id), actor=self.scratch.writer)
        yield "Learning from use", rows | {"reactions withdrawn": self._again()}

    def _again(self) -> Row:
        self.scratch.wait_for_the_worker(self.progress)
        return self._scores(self._ask(self.queries)[0])

    def _ask(self, queries: list[Query], limit: int = LIMIT) -> tuple[list[Hits], list[float]]:
        answers: list[Hits] = []
        seconds = []
        for query in queries:
            self.progress(f"{len(answers):,} of {len(queries):,} asked")
            answers.append(self.scratch.asking.search(query.text, limit))
            seconds.append(self.scratch.asking.took)
        return answers, seconds

    def _scores(self, answers: list[Hits]) -> Row:
        asked = zip(self.queries, answers, strict=True)
        return figures.scores(
            [_place(self._right(query), [hit["id"] for hit in hits]) for query, hits in asked]
        )

    def _right(self, query: Query) -> frozenset[str]:
        return frozenset(self.ids[place] for place in query.answers)


def _place(right: frozenset[Any], found: list[Any]) -> int | None:
    return next((place for place, one in enumerate(found, 1) if one in right), None)

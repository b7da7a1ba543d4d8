"""BM25 over a query's rarest terms."""

import math
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from memories.models import Corpus, Memory, TermCount, Terms
from memories.search.index import measure_corpus
from memories.search.terms import term_hash, terms
from workspaces import scope

SATURATION = 1.2
LENGTH_WEIGHT = 0.75
POSTINGS_BUDGET = 3_000
MOST_TERMS = 50_000
# A few memories say little about what is rare, so they are counted among this many unrelated ones.
PADDING = 200

# The hashes belong to one workspace, so these two read no other's rows.
COUNT_POSTINGS = """
    SELECT term, (SELECT count(*) FROM (
        SELECT domain_id FROM memories_terms WHERE hashes @> ARRAY[term] OFFSET 0
    ) AS postings WHERE domain_id = ANY(%s::uuid[])) FROM unnest(%s::bigint[]) AS term
"""
BEST_POSTINGS = """
    SELECT memory_id FROM unnest(%s::bigint[], %s::float8[]) AS query(term, rarity),
    LATERAL (SELECT memory_id, length FROM memories_terms WHERE hashes @> ARRAY[term] OFFSET 0) AS postings
    WHERE memory_id IN ({among})
    GROUP BY memory_id, length ORDER BY sum(rarity) DESC, length LIMIT %s
"""


class Wording:
    def __init__(self, query: str) -> None:
        distinct = list(dict.fromkeys(terms(query)))
        if len(distinct) > MOST_TERMS:
            distinct = distinct[: MOST_TERMS // 2] + distinct[-MOST_TERMS // 2 :]
        self.corpus = Corpus.objects.first() or measure_corpus()
        self.frequencies = _frequencies([term_hash(term) for term in distinct])
        self.size = max([self.corpus.documents, *self.frequencies.values()]) + PADDING
        self.rarities = {term: self._rarity(count) for term, count in self.frequencies.items()}
        absent = len(distinct) - len(self.rarities)
        # What a memory of usual length would score by having each of the query's terms once.
        self.full_score = sum(self.rarities.values()) + absent * self._rarity(1)

    def candidates(self, among: QuerySet[Memory], limit: int) -> list[UUID]:
        rarest = self._rarest()
        if not rarest:
            return []
        among_sql, among_values = among.order_by().values("pk").query.get_compiler(among.db).as_sql()
        values = [rarest, [self.rarities[term] for term in rarest], *among_values, limit]
        return [row[0] for row in _rows(BEST_POSTINGS.format(among=among_sql), values)]

    def scores(self, memories: Iterable[UUID]) -> dict[UUID, float]:
        rows = Terms.objects.filter(memory__in=memories).values_list("memory", "hashes", "counts", "length")
        return {row[0]: self._score(*row[1:]) for row in rows}

    def standardise(self, score: float) -> float:
        """In standard deviations over the whole workspace, taking terms to occur independently."""
        shares = [(self.rarities[term], count / self.size) for term, count in self.frequencies.items()]
        mean = sum(rarity * share for rarity, share in shares)
        variance = sum(rarity**2 * share * (1 - share) for rarity, share in shares)
        return (score - mean) / math.sqrt(variance) if variance else 0

    def _rarity(self, count: int) -> float:
        return math.log(1 + (self.size - count + 0.5) / (count + 0.5))

    def _rarest(self) -> list[int]:
        chosen: list[int] = []
        postings = 0
        for term in sorted(self.frequencies, key=self.frequencies.__getitem__):
            postings += self.frequencies[term]
            if chosen and postings > POSTINGS_BUDGET:
                break
            chosen.append(term)
        return chosen

    def _score(self, hashes: list[int], counts: list[int], length: int) -> float:
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / (self.corpus.mean_length or 1))
        return sum(
            self.rarities[term] * count * (SATURATION + 1) / (count + damping)
            for term, count in zip(hashes, counts, strict=True)
            if term in self.rarities
        )


def _frequencies(hashes: list[int]) -> dict[int, int]:
    """In how many memories each term occurs; those that occur in none are left out."""
    common = dict(TermCount.objects.filter(term__in=hashes).values_list("term", "documents"))
    others = [term for term in hashes if term not in common]
    counted = _rows(COUNT_POSTINGS, [list(scope.current().domains), others])
    return common | {term: count for term, count in counted if count}


def _rows(sql: str, values: list[Any]) -> list[tuple[Any, ...]]:
    with scope.database().cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchall()

"""A query's words: how rare each is, and the memories that have most of the rare ones."""

import re
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.search import sql
from memories.search.among import Among
from memories.search.background import Background
from memories.search.hashing import hashed, salt
from memories.search.terms import identifiers, terms

MOST_TERMS = 50_000
# The first line of a longer query is usually its title, and in a trace the error matters most.
HEADLINE_WEIGHT = 2
HEADLINE_LENGTH = 300
ERROR_WEIGHT = 4
ERROR = re.compile(r"^(?:Caused by: |E +)?([\w.$]{0,200}(?:Error|Exception|Failure)):", re.MULTILINE)
ERRORS_SOUGHT = 20_000
# A few memories say little about what is rare, so they are counted among this many unrelated ones.
PADDING = 200
# How many postings of common terms are read, for each term of the query and at most.
POSTINGS_A_TERM = 80
MOST_POSTINGS = 3_000
# Without vectors, nothing else will find a memory that has only common words.
POSTINGS_BY_WORDS_ALONE = 30_000
TERMS_AMONG_FEW = 32

# The keys are salted with readable domains, so this reads no other's rows.
POSTINGS = """
    SET LOCAL jit = off; SET LOCAL enable_seqscan = off;
    WITH postings AS MATERIALIZED (
        SELECT place, is_counted, memory_id, length
        FROM unnest(%(keys)s::bigint[], %(places)s::int[], %(counted)s::bool[])
            AS query(key, place, is_counted),
        LATERAL (
            SELECT memory_id, length FROM memories_terms WHERE hashes @> ARRAY[key] LIMIT %(most)s
        ) AS each
    ), terms AS (
        SELECT place, count(*) FILTER (WHERE NOT is_counted) AS found,
            ln(1 + %(size)s / count(*)::float8) AS rarity
        FROM postings GROUP BY place
    )
    SELECT ARRAY(SELECT ARRAY[place, found] FROM terms WHERE found > 0), ARRAY(
        SELECT memory_id FROM (
            SELECT memory_id FROM postings JOIN terms USING (place)
            GROUP BY memory_id, length ORDER BY sum(rarity) DESC, length, memory_id OFFSET 0
        ) AS best WHERE {condition} LIMIT %(limit)s
    )
"""
AMONG_FEW = """
    SET LOCAL jit = off;
    SELECT memory_id FROM memories_terms
    JOIN unnest(%(keys)s::bigint[], %(rarities)s::float8[]) AS query(key, rarity) ON key = ANY(hashes)
    WHERE {condition} GROUP BY memory_id, length ORDER BY sum(rarity) DESC, length LIMIT %(limit)s
"""


class Wording:
    """Making one also finds its `candidates`, since the same postings tell how rare the rare terms are."""

    def __init__(self, query: str, among: Among, background: Background, limit: int) -> None:
        distinct = list(dict.fromkeys(terms(query)))
        if len(distinct) > MOST_TERMS:
            distinct = distinct[: MOST_TERMS // 2] + distinct[-MOST_TERMS // 2 :]
        hashes = hashed(distinct)
        order = np.argsort(hashes)
        self.terms, self.hashes = [distinct[place] for place in order], hashes[order]
        self._background, self._size = background, background.documents + PADDING

        self.frequencies, self.candidates = self._read_postings(among, limit)
        # A term that no memory has counts as if one had it.
        known = np.maximum(self.frequencies, 1)
        self.rarities = np.log(1 + (np.maximum(self._size - known, 0) + 0.5) / (known + 0.5))
        self.weights = 1 + (HEADLINE_WEIGHT - 1) * self._marked(_headline(query))
        self.weights[self._marked(_error_names(query))] = ERROR_WEIGHT
        self.is_identifier = self._marked(identifiers(query))
        if among.is_few:
            self.candidates = self._best_among_few(among, limit)

    def _marked(self, some: set[str]) -> NDArray[np.bool_]:
        return np.array([term in some for term in self.terms], bool)

    def _read_postings(self, among: Among, limit: int) -> tuple[NDArray[np.int64], list[UUID]]:
        frequencies = np.zeros(len(self.hashes), np.int64)
        probes: list[tuple[int, int, bool]] = []
        for domain, tally in self._background.tallies.items():
            counted = tally.frequency(self.hashes)
            frequencies += counted
            rarest = np.argsort(counted, kind="stable")
            places = rarest[np.cumsum(counted[rarest]) <= self._budget()]
            if not len(places) and not self._background.is_mostly_encoded:
                places = rarest[:1]
            keys = self.hashes[places] ^ salt(domain)
            probes += zip(keys.tolist(), places.tolist(), (counted[places] > 0).tolist(), strict=True)
        if not probes:
            return frequencies, []
        columns = zip(("keys", "places", "counted"), map(sql.array, zip(*probes, strict=True)), strict=True)
        values = {
            "most": max(self._budget(), MOST_POSTINGS),
            "size": self._size,
            "limit": limit * (not among.is_few),
        }
        ((found, best),) = sql.select(POSTINGS.format(condition=among.condition), dict(columns) | values)
        for place, count in found:
            frequencies[place] += count
        return frequencies, best

    def _budget(self) -> int:
        if not self._background.is_mostly_encoded:
            return POSTINGS_BY_WORDS_ALONE
        return min(POSTINGS_A_TERM * (len(self.terms) + 4), MOST_POSTINGS)

    def _best_among_few(self, among: Among, limit: int) -> list[UUID]:
        """A word that is common in the domain may be the one that tells these few apart."""
        present = np.flatnonzero(self.frequencies)
        rarest = present[np.argsort(self.frequencies[present])[:TERMS_AMONG_FEW]]
        domains = self._background.tallies
        keys = [key for domain in domains for key in (self.hashes[rarest] ^ salt(domain)).tolist()]
        rarities = self.rarities[rarest].tolist() * len(domains)
        values = {"keys": sql.array(keys), "rarities": sql.array(rarities), "limit": limit}
        return [row[0] for row in sql.select(AMONG_FEW.format(condition=among.condition), values)]


def _headline(query: str) -> set[str]:
    first, _, rest = query.partition("\n")
    is_title = rest.strip() and len(first) <= HEADLINE_LENGTH and not first.startswith("Traceback")
    return set(terms(first)) if is_title else set()


def _error_names(query: str) -> set[str]:
    """Python puts the error below its frames, and Java its cause."""
    return {term for name in ERROR.findall(query[-ERRORS_SOUGHT:]) for term in identifiers(name)}

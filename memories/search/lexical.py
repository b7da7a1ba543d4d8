"""Matching by words."""

import re
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.embeddings.base import headline
from memories.search import sql
from memories.search.candidates import Candidate, Filters
from memories.search.corpus_stats import CorpusStats
from memories.search.terms import Hashes, hashed, identifiers, salt, terms

MOST_TERMS = 50_000
# The first line of a longer query is usually its title, and in a trace the error matters most.
HEADLINE_WEIGHT = 2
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

SATURATION = 2
LENGTH_WEIGHT = 0.7

Scores = NDArray[np.float64]


# A query's words: how rare each is, and the memories that have most of the rare ones.


class Wording:
    """Making one also finds its `candidates`, since the same postings tell how rare the rare terms are."""

    def __init__(self, query: str, among: Filters, background: CorpusStats, limit: int) -> None:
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
        self.weights = 1 + (HEADLINE_WEIGHT - 1) * self._marked(set(terms(headline(query))))
        self.weights[self._marked(_error_names(query))] = ERROR_WEIGHT
        self.is_identifier = self._marked(identifiers(query))
        if among.is_few:
            self.candidates = self._best_among_few(among, limit)

    def _marked(self, some: set[str]) -> NDArray[np.bool_]:
        return np.array([term in some for term in self.terms], bool)

    def _read_postings(self, among: Filters, limit: int) -> tuple[NDArray[np.int64], list[UUID]]:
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

    def _best_among_few(self, among: Filters, limit: int) -> list[UUID]:
        """A word that is common in the domain may be the one that tells these few apart."""
        present = np.flatnonzero(self.frequencies)
        rarest = present[np.argsort(self.frequencies[present])[:TERMS_AMONG_FEW]]
        domains = self._background.tallies
        keys = [key for domain in domains for key in (self.hashes[rarest] ^ salt(domain)).tolist()]
        rarities = self.rarities[rarest].tolist() * len(domains)
        values = {"keys": sql.array(keys), "rarities": sql.array(rarities), "limit": limit}
        return [row[0] for row in sql.select(AMONG_FEW.format(condition=among.condition), values)]


def _error_names(query: str) -> set[str]:
    """Python puts the error below its frames, and Java its cause."""
    return {term for name in ERROR.findall(query[-ERRORS_SOUGHT:]) for term in identifiers(name)}


@dataclass(frozen=True)
class ByWords:
    """Each has a number for each candidate."""

    # BM25, over the length of the query's vector of rarities, so that long and short queries compare.
    strength: Scores
    # The share of the query, weighed by rarity, that it has; that it was called irrelevant for;
    share: Scores
    shunned: Scores
    # and of the query's identifiers, codes and paths that it has whole.
    identifiers: Scores


def by_words(wording: Wording, candidates: list[Candidate], mean_length: float) -> ByWords:
    worth = wording.weights * wording.rarities
    if not len(worth):
        return ByWords(*[np.zeros(len(candidates))] * 4)

    def total(owners: NDArray[np.int64], values: Scores) -> Scores:
        return np.bincount(owners, values, len(candidates)).astype(float)

    owners, terms, is_shared = _shared(wording.hashes, [one.hashes for one in candidates])
    counts = np.concatenate([one.counts for one in candidates])[is_shared].astype(float)
    lengths = np.array([one.length for one in candidates])[owners]
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / mean_length)
    bm25 = total(owners, worth[terms] * counts * (SATURATION + 1) / (counts + damping))
    exact = worth * wording.weights * wording.is_identifier
    shunners, shunned_terms, _ = _shared(wording.hashes, [one.shunned for one in candidates])
    return ByWords(
        strength=bm25 / np.sqrt(worth @ wording.rarities),
        share=total(owners, worth[terms]) / worth.sum(),
        shunned=total(shunners, worth[shunned_terms]) / worth.sum(),
        identifiers=total(owners, exact[terms]) / max(exact.sum(), 1e-9),
    )


def _shared(
    wanted: Hashes, lists: list[Hashes]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
    """For each hash in the lists that is among the sorted `wanted`: which list has it, and which it is."""
    hashes = np.concatenate(lists)
    owners = np.repeat(np.arange(len(lists)), [len(one) for one in lists])
    places = np.searchsorted(wanted, hashes) % len(wanted)
    is_shared = wanted[places] == hashes
    return owners[is_shared], places[is_shared], is_shared

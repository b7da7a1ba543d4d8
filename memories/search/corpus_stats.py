"""What is usual in a domain: its size, its common words and a sample of its vectors."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import Count, F, QuerySet, Sum
from numpy.typing import NDArray

from memories.embeddings.base import Embedding, Encoder, unit
from memories.embeddings.settings import chosen
from memories.search import sql, vector_index
from memories.search.models import Census, Terms, Vector
from memories.search.terms import STORED, Hashes, salt
from workspaces.tenancy import scope

COMMON = 32
SAMPLE = 512
# A smaller domain is quick to measure at each search, and a new memory changes it too much to wait.
WORTH_COUNTING = 50
DRIFT = 0.1
# Counting takes as long as the domain is large, so news under this share of it waits for the next sweep.
SLIGHT = 0.001
FREQUENCY = np.dtype("<i4")

# PostgreSQL does this once a tenth of a table has changed, which a small workspace beside a huge one is not.
# Until then it takes that workspace for empty, and reads all of it to find one row.
WORTH_ANALYSING = 500
ANALYSE = "ANALYZE (SKIP_LOCKED) " + ", ".join(
    f"memories_{table} (workspace_id, domain_id)"
    for table in ("memory", "revision", "event", "terms", "vector")
)
COMMON_TERMS = """
    SELECT hash # %s AS term, count(*) FROM memories_terms, unnest(hashes) AS hash
    WHERE domain_id = %s GROUP BY hash HAVING count(*) >= %s ORDER BY term
"""

COUNTED = "SELECT domain_id, id FROM memories_census WHERE domain_id = ANY(%s::uuid[]) ORDER BY domain_id"
# A domain without a census is measured on the spot. The limits only bite just after a bulk load.
SIZES = """
    SELECT domain, lengths.*, sample.* FROM unnest(%(domains)s::uuid[]) AS domain, LATERAL (
        SELECT count(*), coalesce(sum(length), 0)
        FROM (SELECT length FROM memories_terms WHERE domain_id = domain LIMIT 20000) AS each
    ) AS lengths, LATERAL (
        SELECT string_agg(halfvec_send(embedding), '') FROM (
            SELECT embedding FROM memories_vector
            WHERE domain_id = domain AND model = %(model)s AND chunk = 0 ORDER BY id LIMIT 128
        ) AS each
    ) AS sample
"""
CENSUS = """
    SELECT documents, total_length, terms, frequencies, model, encoded, sample
    FROM memories_census WHERE id = %s
"""
NEAREST_IN_SAMPLE = 10
ITSELF = 0.999


# Counts each domain now and then, so that learning updates no shared counter.


def recount(news: int | None = None) -> None:
    """Counts again each domain that has grown or shrunk by a tenth, or whose vectors have.

    `news` is how many memories the caller has just worked on, if that is why it asks.
    """
    known = {one.domain_id: one for one in Census.objects.defer("terms", "frequencies", "sample")}
    for domain_id in scope.current().domains:
        last = known.get(domain_id)
        if last and news is not None and _can_wait(last, news):
            continue
        documents = Terms.objects.filter(domain_id=domain_id).count()
        if documents < WORTH_COUNTING:
            if last:
                _replace(domain_id, None, last)
        elif last is None or last.removals or _has_drifted(last, documents):
            _replace(domain_id, _count(domain_id), last)
            if documents >= WORTH_ANALYSING:
                sql.rows(ANALYSE)


def sample_of(domain_id: UUID, model: str) -> bytes:
    # Ids are random, so the first few are a fair sample.
    first = _openings(domain_id, model).order_by("id").values_list(vector_index.packed(), flat=True)[:SAMPLE]
    return b"".join(first)


def outdate(domain_ids: list[UUID]) -> None:
    """A census may hold the vector of a memory that has been erased or moved, so it is soon taken again."""
    Census.objects.filter(domain_id__in=domain_ids).update(removals=F("removals") + 1)


def _openings(domain_id: UUID, model: str) -> QuerySet[Vector]:
    return Vector.objects.filter(domain_id=domain_id, model=model, chunk=0)


def _can_wait(last: Census, news: int) -> bool:
    is_settled = not last.removals and last.model == chosen().name and last.encoded >= last.documents
    return is_settled and max(news, 1) < SLIGHT * last.documents


def _has_drifted(last: Census, documents: int) -> bool:
    if last.model != chosen().name or abs(documents - last.documents) > DRIFT * last.documents:
        return True
    if last.encoded >= last.documents:
        return False
    # Once more when the last vector has come, so that ranking does not depend on when the count was taken.
    encoded = _openings(last.domain_id, last.model).count()
    return encoded >= documents or encoded > 2 * last.encoded


def _count(domain_id: UUID) -> Census:
    model = chosen().name
    size = Terms.objects.filter(domain_id=domain_id).aggregate(
        documents=Count("*"), total_length=Sum("length", default=0)
    )
    common = sql.rows(COMMON_TERMS, [salt(domain_id), domain_id, COMMON])
    return Census(
        domain_id=domain_id,
        terms=np.array([term for term, _ in common], STORED).tobytes(),
        frequencies=np.array([count for _, count in common], FREQUENCY).tobytes(),
        model=model,
        encoded=_openings(domain_id, model).count(),
        sample=sample_of(domain_id, model),
        **size,
    )


@scope.changing()
def _replace(domain_id: UUID, census: Census | None, last: Census | None) -> None:
    earlier = Census.objects.filter(domain_id=domain_id)
    removals = earlier.values_list("removals", flat=True).first() or 0
    earlier.delete()
    if census:
        # Those that came while it was being taken still count.
        census.removals = max(removals - (last.removals if last else 0), 0)
        census.save(force_insert=True)


# What is usual in the domains that a search reads: which words are common, and where the vectors lie.


@dataclass(frozen=True)
class Tally:
    """One domain's share."""

    documents: int
    total_length: int
    terms: Hashes
    frequencies: NDArray[np.int32]
    model: str
    encoded: int
    sample: Embedding | None

    def frequency(self, hashes: Hashes) -> NDArray[np.int32]:
        """In how many memories each term occurs, or 0 for one too rare to have been counted."""
        if not len(self.terms):
            return np.zeros(len(hashes), np.int32)
        places = np.searchsorted(self.terms, hashes) % len(self.terms)
        return self.frequencies[places] * (self.terms[places] == hashes)


class CorpusStats:
    def __init__(self, domains: tuple[UUID, ...], encoder: Encoder | None) -> None:
        model = encoder.name if encoder else ""
        tallies = {domain: _counted(pk) for domain, pk in sql.rows(COUNTED, [sql.array(domains)])}
        if others := [domain for domain in domains if domain not in tallies]:
            measured = sql.rows(SIZES, {"domains": sql.array(others), "model": model})
            tallies |= {domain: _small(model, *size) for domain, *size in measured}
        self.tallies = {domain: tally for domain, tally in tallies.items() if tally.documents}
        self.documents = sum(tally.documents for tally in self.tallies.values())
        self.mean_length = (
            sum(one.total_length for one in self.tallies.values()) / max(self.documents, 1) or 1
        )
        encoded = sum(tally.encoded for tally in self.tallies.values() if tally.model == model)
        self.is_mostly_encoded = encoder is not None and encoded >= 0.9 * self.documents
        if encoder:
            self._sample = np.concatenate([encoder.scale.texts, *self._samples(model)])
            self._centre = self._sample.mean(axis=0)

    def centred(self, embeddings: Embedding) -> Embedding:
        """Without what all of these memories have in common, which says nothing of which one is meant."""
        return unit(embeddings - self._centre)

    def crowding(self, centred: Embedding) -> NDArray[np.float32]:
        """How near each is to its nearest few in the sample. One that is near much is near any query too."""
        own = self._sample @ self._centre
        lengths = np.sqrt(np.maximum(1 - 2 * own + self._centre @ self._centre, 1e-9))
        cosines = (centred @ self._sample.T - (centred @ self._centre)[:, None]) / lengths
        cosines[cosines > ITSELF] = -1
        return np.partition(cosines, -NEAREST_IN_SAMPLE, axis=1)[:, -NEAREST_IN_SAMPLE:].mean(axis=1)

    def _samples(self, model: str) -> list[Embedding]:
        """From each domain, by its size."""
        return [
            tally.sample[: -(-SAMPLE * tally.documents // self.documents)]
            for tally in self.tallies.values()
            if tally.sample is not None and tally.model == model
        ]


@lru_cache(maxsize=128)
def _counted(census_id: UUID) -> Tally:
    found = sql.rows(CENSUS, [census_id])
    # Replaced this instant: for one search, every term counts as rare.
    return _tally(*found[0]) if found else _tally(1, 1, b"", b"", "", 0, b"")


def _small(model: str, documents: int, total_length: int, sample: bytes | None) -> Tally:
    return _tally(documents, total_length, b"", b"", model, 0, sample)


def _tally(
    documents: int, total_length: int, terms: bytes, frequencies: bytes, model: str, encoded: int, sample: Any
) -> Tally:
    counts = np.frombuffer(terms, STORED), np.frombuffer(frequencies, FREQUENCY)
    return Tally(
        documents, total_length, *counts, model, encoded, vector_index.unpack(sample) if sample else None
    )

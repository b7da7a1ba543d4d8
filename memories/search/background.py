"""What is usual in the domains that a search reads: which words are common, and where the vectors lie."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.encoding.base import Embedding, Encoder, unit
from memories.search import census, sql, vectors
from memories.search.hashing import STORED, Hashes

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


class Background:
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
            self._sample = np.concatenate([encoder.scale.lessons, *self._samples(model)])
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
            tally.sample[: -(-census.SAMPLE * tally.documents // self.documents)]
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
    counts = np.frombuffer(terms, STORED), np.frombuffer(frequencies, census.FREQUENCY)
    return Tally(documents, total_length, *counts, model, encoded, vectors.unpack(sample) if sample else None)

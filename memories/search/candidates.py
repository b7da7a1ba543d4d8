"""The index's rows for the memories that a search will weigh."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memories.encoding.base import Embedding
from memories.search import sql, vectors
from memories.search.hashing import STORED, Hashes, salt

ROWS = """
    SET LOCAL jit = off; SET LOCAL enable_seqscan = off;
    SELECT wanted, terms.*, vectors.* FROM unnest(%(ids)s::uuid[]) AS wanted, LATERAL (
        SELECT domain_id, array_send(hashes), counts, length, shunned FROM memories_terms
        WHERE memory_id = wanted OFFSET 0
    ) AS terms, LATERAL (
        SELECT string_agg(halfvec_send(embedding), '' ORDER BY chunk), count(chunk)
        FROM memories_vector WHERE memory_id = wanted AND model = %(model)s
    ) AS vectors
    WHERE terms.domain_id = ANY(%(domains)s::uuid[])
"""
# As array_send writes a bigint[]: a header, then each number after its length.
ARRAY_HEADER = 20
ARRAY_ITEM = np.dtype([("size", ">i4"), ("value", ">i8")])


@dataclass(frozen=True)
class Candidate:
    id: UUID
    hashes: Hashes
    counts: NDArray[np.uint8]
    length: int
    shunned: Hashes
    # Those of its windows, then those of the queries that it helped with. None until it is encoded.
    embeddings: Embedding | None
    windows: int


def fetch(ids: Collection[UUID], domains: Collection[UUID], model: str) -> list[Candidate]:
    if not ids:
        return []
    found = sql.select(ROWS, {"ids": sql.array(ids), "domains": sql.array(domains), "model": model})
    return [
        Candidate(
            id=pk,
            hashes=np.frombuffer(hashes[ARRAY_HEADER:], ARRAY_ITEM)["value"] ^ salt(domain),
            counts=np.frombuffer(counts, np.uint8),
            length=length,
            shunned=np.frombuffer(shunned, STORED),
            embeddings=vectors.unpack(packed) if windows else None,
            windows=windows,
        )
        for pk, domain, hashes, counts, length, shunned, packed, windows in found
    ]

"""Which memories a search may find, and the index's rows for those that it will weigh."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from uuid import UUID

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from memories.embeddings.base import Embedding
from memories.models import Memory, Status
from memories.search import sql, vector_index
from memories.search.terms import STORED, Hashes, salt
from workspaces.tenancy import scope

# Up to this many, it is quicker to look at each than to sift an index's answers for them.
FEW = 5_000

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


# Which memories a search may find. It is applied before any cut.


@dataclass(frozen=True)
class Filters:
    domains: tuple[UUID, ...]
    # SQL that holds for the `memory_id` of each that may be found, with any percent sign doubled.
    condition: str
    is_few: bool = False

    @classmethod
    def with_status(
        cls, *statuses: Status, domains: Iterable[UUID] | None = None, also: str = ""
    ) -> "Filters":
        """`also` is more SQL about the memory `m`."""
        wanted = ", ".join(f"'{Status(status)}'" for status in statuses)
        # OFFSET keeps this a check on each row that comes, so that an index's order and a LIMIT hold.
        found = (
            f"SELECT FROM memories_memory m WHERE m.id = memory_id AND m.status IN ({wanted}) {also} OFFSET 0"
        )
        readable = scope.current().domains
        chosen = readable if domains is None else [domain for domain in domains if domain in readable]
        return cls(tuple(chosen), f"EXISTS ({found})")

    @classmethod
    def filtered(cls, memories: QuerySet[Memory]) -> "Filters":
        ids = memories.order_by().values("pk")
        count = ids[: FEW + 1].count()
        if not count:
            return cls((), "FALSE")
        is_few = count <= FEW
        sql = scope.database().ops.compose_sql(*ids.query.get_compiler(ids.db).as_sql())  # type: ignore[attr-defined]
        chosen = sql.replace("%", "%%")
        each = f"EXISTS (SELECT FROM ({chosen}) AS chosen(id) WHERE chosen.id = memory_id OFFSET 0)"
        return cls(tuple(scope.current().domains), f"memory_id IN ({chosen})" if is_few else each, is_few)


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
            embeddings=vector_index.unpack(packed) if windows else None,
            windows=windows,
        )
        for pk, domain, hashes, counts, length, shunned, packed, windows in found
    ]

"""Counts each domain now and then, so that learning updates no shared counter."""

from uuid import UUID

import numpy as np
from django.db.models import Count, F, QuerySet, Sum

from memories.encoding.choice import chosen
from memories.models import Census, Terms, Vector
from memories.search import sql, vectors
from memories.search.hashing import STORED, salt
from workspaces import scope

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
    first = _openings(domain_id, model).order_by("id").values_list(vectors.packed(), flat=True)[:SAMPLE]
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

"""Gives each large domain an HNSW graph of its own vectors. A small one is scanned exactly."""

import hashlib
import time
from uuid import UUID

from memories.models import Census
from memories.search import sql
from workspaces import scope

LARGE = 2_000
# pgvector indexes no longer vector.
MOST_DIMENSIONS = 4_000

EXISTING = """
    SELECT relname, indisvalid FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
    WHERE indrelid = 'memories_vector'::regclass AND starts_with(relname, %s)
"""
CREATE = """
    CREATE INDEX {manner} {name} ON memories_vector
    USING hnsw ((embedding::halfvec({size})) halfvec_ip_ops) WHERE domain_id = %s AND model = %s
"""
# A graph that does not fit into this memory is built many times as slowly.
BUILD_MEMORY = "SET maintenance_work_mem = '256MB'"


def tend(*, wait: bool = False) -> None:
    """Builds the workspace's missing graphs, and drops those of a former model or a former domain."""
    wanted = {_name(one.domain_id, one.model): one for one in _large()}
    existing = dict(sql.rows(EXISTING, [_prefix()]))
    if existing == dict.fromkeys(wanted, True) or not _lock(wait):
        return
    try:
        for name, is_whole in sql.rows(EXISTING, [_prefix()]):
            if is_whole and wanted.pop(name, None):
                continue
            sql.rows(f"DROP INDEX {_manner()} IF EXISTS {name}")
        for name, census in wanted.items():
            _build(name, census)
    finally:
        sql.rows("SELECT pg_advisory_unlock(hashtextextended(%s, 0))", [_prefix()])


def _large() -> list[Census]:
    # A domain that is being loaded gets its graph at once: adding to one is cheaper than building late.
    large = Census.objects.filter(documents__gte=LARGE, encoded__gt=0)
    return list(large.defer("terms", "frequencies", "sample"))


def _build(name: str, census: Census) -> None:
    size = int.from_bytes(census.sample[:2])
    if not 0 < size <= MOST_DIMENSIONS:
        return
    sql.rows(BUILD_MEMORY)
    try:
        sql.rows(CREATE.format(manner=_manner(), name=name, size=size), [census.domain_id, census.model])
    finally:
        sql.rows("RESET maintenance_work_mem")


def _manner() -> str:
    """Writes go on meanwhile, which PostgreSQL can only offer outside a transaction."""
    return "" if scope.database().in_atomic_block else "CONCURRENTLY"


def _lock(wait: bool) -> bool:
    """To another worker, a graph that is being built would look like one left broken."""
    # Not by blocking: a concurrent build waits for every running statement, and the two would deadlock.
    while not sql.rows("SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", [_prefix()])[0][0]:
        if not wait:
            return False
        time.sleep(0.5)
    return True


def _prefix() -> str:
    return f"graph_{scope.workspace_id().hex}_"


def _name(domain_id: UUID, model: str) -> str:
    return _prefix() + hashlib.sha256(f"{domain_id} {model}".encode()).hexdigest()[:16]

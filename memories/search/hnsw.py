"""The HNSW graphs of large domains."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from memories.search import sql, word_index
from memories.search.models import Census
from workspaces.regions.relocation.models import BackupRunning
from workspaces.tenancy import pooling, scope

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
BACKUP_RUNNING = """
    SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'teamlore backup'
"""
# A graph that does not fit into this memory is built many times as slowly.
BUILD_MEMORY = "SET maintenance_work_mem = '256MB'"


# Gives each large domain an HNSW graph of its own vectors. A small one is scanned exactly.


def is_up_to_date() -> bool:
    return dict(sql.rows(EXISTING, [_prefix()])) == dict.fromkeys(_wanted(), True)


def is_backup_running() -> bool:
    """A concurrent build or drop waits for it, and would keep the worker until it ends."""
    return bool(sql.rows(BACKUP_RUNNING))


def update(*, wait: bool = False) -> None:
    """Builds the workspace's missing graphs, and drops those of a former model or a former domain."""
    if is_up_to_date():
        return
    if not wait and is_backup_running():
        return
    # To another worker, a graph that is being built would look like one left broken. The lock is the whole
    # database's, since two concurrent builds on one table deadlock.
    with pooling.alone(scope.database(), "graphs", wait=wait) as may_go_on:
        if may_go_on:
            _create_and_drop(_wanted())


def _create_and_drop(wanted: dict[str, Census]) -> None:
    for name, is_whole in sql.rows(EXISTING, [_prefix()]):
        if not (is_whole and wanted.pop(name, None)):
            sql.rows(f"DROP INDEX {_manner()} IF EXISTS {name}")
    for name, census in wanted.items():
        _build(name, census)


def _wanted() -> dict[str, Census]:
    # A domain that is being loaded gets its graph at once: adding to one is cheaper than building late.
    large = Census.objects.filter(documents__gte=LARGE, encoded__gt=0)
    return {_name(one.domain_id, one.model): one for one in large.defer("terms", "frequencies", "sample")}


def _build(name: str, census: Census) -> None:
    size = int.from_bytes(census.sample[:2])
    if not 0 < size <= MOST_DIMENSIONS:
        return
    with _room_to_build():
        sql.rows(CREATE.format(manner=_manner(), name=name, size=size), [census.domain_id, census.model])


@contextmanager
def _room_to_build() -> Iterator[None]:
    """Behind a pooler the setting would stay with some other session, so there the role's own holds."""
    if pooling.is_pooled(scope.database()):
        yield
        return
    sql.rows(BUILD_MEMORY)
    try:
        yield
    finally:
        sql.rows("RESET maintenance_work_mem")


def _manner() -> str:
    """Writes go on meanwhile, which PostgreSQL can only offer outside a transaction."""
    return "" if scope.database().in_atomic_block else "CONCURRENTLY"


def _prefix() -> str:
    return f"graph_{scope.workspace_id().hex}_"


def _name(domain_id: UUID, model: str) -> str:
    return _prefix() + hashlib.sha256(f"{domain_id} {model}".encode()).hexdigest()[:16]


def rebuild() -> None:
    """After all of a workspace's rows have come to a region, or have left it."""
    word_index.file_postings()
    if not is_up_to_date() and is_backup_running():
        raise BackupRunning
    update(wait=True)

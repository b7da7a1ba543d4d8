"""A region that was down when its node started may have missed an upgrade.

Until a worker has migrated it, each new connection to it fails, just as while it was down.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import psycopg
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from config.ops.upgrades import databases

_is_lifted: ContextVar[bool] = ContextVar("is_lifted", default=False)


@contextlib.contextmanager
def lifted() -> Iterator[None]:
    """For those who migrate or examine a database."""
    token = _is_lifted.set(True)
    try:
        yield
    finally:
        _is_lifted.reset(token)


@receiver(connection_created)
def refuse_unmigrated_region(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    if _is_lifted.get() or not connection.alias.startswith("region-"):
        return
    with connection.wrap_database_errors:
        try:
            # Not Django's cursor: these queries are no part of the request that happens to connect.
            with connection.connection.cursor() as cursor:
                state = databases.read_state(cursor)
            if state.pending or state.is_half_restored:
                raise psycopg.OperationalError("it has yet to be migrated or restored")
        except psycopg.Error:
            connection.close()
            raise

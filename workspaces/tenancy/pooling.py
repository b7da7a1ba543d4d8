"""A pooler in transaction mode, such as PgBouncer, may give each transaction another session."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

PAUSE_SECONDS = 0.2


def is_pooled(database: BaseDatabaseWrapper) -> bool:
    """A pooler greets its clients with a process id that it has made up."""
    database.ensure_connection()
    session = database.connection
    with database.wrap_database_errors:
        return bool(session.execute("SELECT pg_backend_pid()").fetchone()[0] != session.info.backend_pid)


@receiver(connection_created)
def do_without_cursors_if_pooled(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    if is_pooled(connection):
        connection.settings_dict["DISABLE_SERVER_SIDE_CURSORS"] = True


@contextmanager
def alone(database: BaseDatabaseWrapper, name: str, *, wait: bool = True) -> Iterator[bool]:
    """Keeps all other processes out of a block that spans transactions. Yields whether it may go on.

    A session's lock would stay behind in the pool. This one belongs to an idle transaction on a second
    connection, which holds no snapshot and ends when the process does.
    """
    with closing(database.copy()) as holder:
        holder.set_autocommit(False)
        try:
            while not (has_it := _try_to_lock(holder, name)) and wait:
                # Not by blocking: an index that is built concurrently waits for every running statement.
                holder.rollback()
                time.sleep(PAUSE_SECONDS)
            yield has_it
        finally:
            holder.rollback()


def _try_to_lock(holder: BaseDatabaseWrapper, name: str) -> bool:
    with holder.cursor() as cursor:
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        cursor.execute("SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0))", [name])
        return bool(cursor.fetchone()[0])

"""Whether a PostgreSQL database can hold Teamlore's data."""

from typing import Any

import psycopg
from django.db import DatabaseError

from config.services.console import CannotRun, cause
from config.upgrades import places

OLDEST_PGVECTOR = (0, 8)  # The first whose index goes on scanning until a filter is satisfied.


def check(cursor: Any, name: str) -> None:
    """Adds pgvector if that is all that it lacks."""
    cursor.execute("SHOW server_encoding")
    if (encoding := cursor.fetchone()[0]) != "UTF8":
        raise CannotRun(f"{places.subject(name)} is in {encoding}; create it again with ENCODING 'UTF8'.")
    if not pgvector(cursor):
        _add_pgvector(cursor, name)
    check_pgvector(pgvector(cursor), name)


def pgvector(cursor: Any) -> str:
    cursor.execute("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    return str(row[0]) if (row := cursor.fetchone()) else ""


def check_pgvector(version: str, name: str) -> None:
    if version and tuple(int(part) for part in version.split(".")[:2]) < OLDEST_PGVECTOR:
        raise CannotRun(
            f"{places.subject(name)} has pgvector {version}; install {'.'.join(map(str, OLDEST_PGVECTOR))} "
            "or later and run `ALTER EXTENSION vector UPDATE` in it."
        )


def _add_pgvector(cursor: Any, name: str) -> None:
    try:
        cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except (DatabaseError, psycopg.Error) as error:
        raise CannotRun(
            f"{places.subject(name)} has no pgvector ({cause(error)}); install pgvector on its server "
            "and run `CREATE EXTENSION vector` in it as a superuser."
        ) from error

"""A file's bytes, to and from the database in binary. Django sends hex, and copies it several times."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg

from memories.transfer.models import File
from workspaces import scope
from workspaces.bodies import MEGABYTE

STORE = f"UPDATE {File._meta.db_table} SET data = %b WHERE id = %s"
LOAD = f"SELECT data FROM {File._meta.db_table} WHERE id = %s"
# Smaller ones go with their rows, many in one statement.
LARGE = MEGABYTE // 10


def create(files: list[File]) -> None:
    large = [(file, file.data) for file in files if len(file.data or b"") > LARGE]
    for file, _ in large:
        file.data = None
    File.objects.bulk_create(files, batch_size=100)
    with _cursor() as cursor:
        for file, data in large:
            cursor.execute(STORE, [data, file.pk])


def load(file: File) -> bytes | None:
    """None once it has been parsed."""
    with _cursor() as cursor:
        return cursor.execute(LOAD, [file.pk], binary=True).fetchone()[0]


@contextmanager
def _cursor() -> Iterator[Any]:
    database = scope.writable()
    with database.wrap_database_errors, psycopg.Cursor(database.connection) as cursor:
        yield cursor

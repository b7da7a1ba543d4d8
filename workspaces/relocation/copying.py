"""Rows go from one database to the other in PostgreSQL's binary format, through memory, a row at a time."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import UUID

from workspaces.relocation import tables
from workspaces.relocation.sides import Batch, Pass, Side
from workspaces.relocation.tables import Table

BATCH = 2_000
AFTER_ALL = UUID(int=2**128 - 1)
OWN = "workspace_id = %(workspace)s AND id > %(after)s"
END_OF_BATCH = f"SELECT id FROM {{table}} WHERE {OWN} ORDER BY id OFFSET %(skipped)s LIMIT 1"
READ = f"COPY (SELECT {{columns}} FROM {{table}} WHERE {OWN} AND id <= %(last)s ORDER BY id) TO STDOUT BINARY"
LINKS = (
    f"SELECT id, {{column}} FROM {{table}} WHERE {OWN} AND {{column}} IS NOT NULL ORDER BY id LIMIT %(most)s"
)
LINK = """
    UPDATE {table} SET {column} = link.other
    FROM unnest(%(ids)s::uuid[], %(others)s::uuid[]) AS link(own, other) WHERE id = link.own
"""


class Differs(Exception):
    """The copy is not what the source holds. The message names the table, and nothing in it."""


def copies(source: Side, target: Side) -> list[Pass]:
    rows: list[Pass] = [partial(_copy, source, target, table) for table in tables.regional()]
    loops = [(table, column) for table in tables.regional() for column in table.loops]
    return rows + [partial(_link, source, target, *loop) for loop in loops]


def comparisons(source: Side, target: Side) -> list[Pass]:
    return [partial(_compare, source, target, table) for table in tables.regional()]


def count(side: Side) -> int:
    each = (
        f"(SELECT count(*) FROM {one.name} WHERE workspace_id = %(workspace)s)" for one in tables.regional()
    )
    return int(side.execute(f"SELECT {' + '.join(each)}")[0][0])


def analyse(side: Side) -> None:
    """Until then the planner takes the newcomer for empty, and reads all of it to find one row."""
    named = (f"{table.name} ({', '.join(table.keys)})" for table in tables.regional())
    side.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(named)}")


def _copy(source: Side, target: Side, table: Table, after: UUID) -> Batch:
    last = _end_of_batch(source, table, after)
    columns = [column for column in table.columns if column not in table.loops]
    statement = f"COPY {table.name} ({', '.join(columns)}) FROM STDIN BINARY"
    with target.database.wrap_database_errors, target.database.cursor() as cursor:
        with cursor.copy(statement) as sink, _reading(source, table, columns, after, last) as (pieces, _):
            for piece in pieces:
                with target.database.wrap_database_errors:
                    sink.write(piece)
        return Batch(cursor.rowcount, last)


def _link(source: Side, target: Side, table: Table, column: str, after: UUID) -> Batch:
    links = source.execute(LINKS.format(table=table.name, column=column), after=after, most=BATCH)
    ids, others = [own for own, _ in links], [other for _, other in links]
    target.execute(LINK.format(table=table.name, column=column), ids=ids, others=others)
    return Batch(0, ids[-1] if len(ids) == BATCH else None)


def _compare(source: Side, target: Side, table: Table, after: UUID) -> Batch:
    """The batches of a table leave no id out, so a row too many in the copy is found as well."""
    last = _end_of_batch(source, table, after)
    (rows, checksum), (copied, copys) = (_summary(side, table, after, last) for side in (source, target))
    if (rows, checksum) != (copied, copys):
        raise Differs(
            f"The copy of {table.name} differed in its {'checksum' if rows == copied else 'count'}."
        )
    return Batch(rows, last)


def _summary(side: Side, table: Table, after: UUID, last: UUID | None) -> tuple[int, bytes]:
    """Not of the rows' text, which depends on each server's settings."""
    checksum = hashlib.sha256()
    with _reading(side, table, table.columns, after, last) as (pieces, cursor):
        for piece in pieces:
            checksum.update(piece)
        return cursor.rowcount, checksum.digest()


def _end_of_batch(source: Side, table: Table, after: UUID) -> UUID | None:
    found = source.execute(END_OF_BATCH.format(table=table.name), after=after, skipped=BATCH - 1)
    return found[0][0] if found else None


@contextmanager
def _reading(side: Side, table: Table, columns: list[str], after: UUID, last: UUID | None) -> Iterator[Any]:
    statement = READ.format(columns=", ".join(columns), table=table.name)
    values = {"workspace": side.workspace.pk, "after": after, "last": last or AFTER_ALL}
    database = side.database
    with database.wrap_database_errors, database.cursor() as cursor, cursor.copy(statement, values) as pieces:
        yield pieces, cursor

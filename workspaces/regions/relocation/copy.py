"""Copies a workspace's rows to another region, or erases them, in batches, so that no transaction is long."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import IntegrityError
from django.utils import timezone

from workspaces.errors import Unavailable
from workspaces.models import Workspace
from workspaces.regions.relocation import sides
from workspaces.regions.relocation.gates.models import Gate, HeldWebhook
from workspaces.regions.relocation.sides import Batch, Pass, Side, Table
from workspaces.tenancy import gate, regions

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
SOME = "id IN (SELECT id FROM {table} WHERE workspace_id = %(workspace)s AND {condition} LIMIT %(most)s)"
LAST_EPOCH = 2**31 - 1
WRITES_END_WITHIN = 10
# No work that knew of a deleted workspace lasts as long.
TOMBSTONE_KEPT = timedelta(hours=1)


class Differs(Exception):
    """The copy is not what the source holds. The message names the table, and nothing in it."""


def copies(source: Side, target: Side) -> list[Pass]:
    rows: list[Pass] = [partial(_copy, source, target, table) for table in sides.regional()]
    loops = [(table, column) for table in sides.regional() for column in table.loops]
    return rows + [partial(_link, source, target, *loop) for loop in loops]


def comparisons(source: Side, target: Side) -> list[Pass]:
    return [partial(_compare, source, target, table) for table in sides.regional()]


def count(side: Side) -> int:
    each = (
        f"(SELECT count(*) FROM {one.name} WHERE workspace_id = %(workspace)s)" for one in sides.regional()
    )
    return int(side.execute(f"SELECT {' + '.join(each)}")[0][0])


def analyse(side: Side) -> None:
    """Until then the planner takes the newcomer for empty, and reads all of it to find one row."""
    named = (f"{table.name} ({', '.join(table.keys)})" for table in sides.regional())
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
    (rows, checksum), (copied, copied_checksum) = (
        _summary(side, table, after, last) for side in (source, target)
    )
    if (rows, checksum) != (copied, copied_checksum):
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


def erase_some(side: Side) -> tuple[int, bool]:
    """Returns the rows erased so far, and whether nothing is left."""
    # The passes are counted along the list of tables, which an upgrade may have changed on the way.
    try:
        rows, is_done = side.step(_passes(side))
    except IntegrityError:
        side.start_over()
        raise
    if is_done and count(side):
        side.start_over()
        return rows, False
    if is_done:
        side.update_indexes()
    return rows, is_done


def erase_for_good(workspace: Workspace) -> None:
    """The gate closes first, or a sweep could write behind it."""
    side = Side(workspace, workspace.region, gate.State.GONE, LAST_EPOCH)
    side.set_gate()
    if not side.is_clear(WRITES_END_WITHIN):
        raise Unavailable("A write to this workspace is still under way.", wait=WRITES_END_WITHIN)
    while not erase_some(side)[1]:
        pass


def forget_deleted(region: regions.Region) -> None:
    """The tombstones of workspaces that exist no more, also in the regions that they once left."""
    gates = Gate._base_manager.using(regions.connection(region).alias)
    old = gates.filter(state=gate.State.GONE, set_at__lt=timezone.now() - TOMBSTONE_KEPT)
    named = set(old.values_list("workspace_id", flat=True))
    existing = set(Workspace.objects.filter(pk__in=named).values_list("pk", flat=True))
    old.filter(workspace_id__in=named - existing).delete()


def _passes(side: Side) -> list[Pass]:
    passes: list[Pass] = []
    for table in reversed(sides.regional()):
        passes += [partial(_unlink, side, table.name, column) for column in table.loops]
        passes.append(partial(_delete, side, table.name))
    return [*passes, partial(_delete, side, HeldWebhook._meta.db_table)]


def _unlink(side: Side, table: str, column: str, after: UUID) -> Batch:
    some = SOME.format(table=table, condition=f"{column} IS NOT NULL")
    changed = side.execute(f"UPDATE {table} SET {column} = NULL WHERE {some} RETURNING 1", most=BATCH)
    return Batch(0, after if len(changed) == BATCH else None)


def _delete(side: Side, table: str, after: UUID) -> Batch:
    some = SOME.format(table=table, condition="TRUE")
    deleted = side.execute(f"DELETE FROM {table} WHERE {some} RETURNING 1", most=BATCH)
    return Batch(len(deleted), after if len(deleted) == BATCH else None)

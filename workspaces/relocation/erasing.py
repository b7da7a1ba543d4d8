"""Takes every row of a workspace out of one region, in batches, so that no transaction is long."""

from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db import IntegrityError
from django.utils import timezone

from workspaces import gate
from workspaces.errors import Unavailable
from workspaces.models import Workspace
from workspaces.regions import catalogue, reach
from workspaces.relocation import copying, tables
from workspaces.relocation.gates.models import Gate
from workspaces.relocation.sides import Batch, Pass, Side

BATCH = 2_000
SOME = "id IN (SELECT id FROM {table} WHERE workspace_id = %(workspace)s AND {condition} LIMIT %(most)s)"
LAST_EPOCH = 2**31 - 1
WRITES_END_WITHIN = 10
# No work that knew of a deleted workspace lasts as long.
TOMBSTONE_KEPT = timedelta(hours=1)


def erase_some(side: Side) -> tuple[int, bool]:
    """Returns the rows erased so far, and whether nothing is left."""
    # The passes are counted along the list of tables, which an upgrade may have changed on the way.
    try:
        rows, is_done = side.step(_passes(side))
    except IntegrityError:
        side.start_over()
        raise
    if is_done and copying.count(side):
        side.start_over()
        return rows, False
    if is_done:
        side.tend_indexes()
    return rows, is_done


def erase_for_good(workspace: Workspace) -> None:
    """The gate closes first, or a sweep could write behind it."""
    side = Side(workspace, workspace.region, gate.State.GONE, LAST_EPOCH)
    side.set_gate()
    if not side.is_clear(WRITES_END_WITHIN):
        raise Unavailable("A write to this workspace is still under way.", wait=WRITES_END_WITHIN)
    while not erase_some(side)[1]:
        pass


def forget_deleted(region: catalogue.Region) -> None:
    """The tombstones of workspaces that exist no more, also in the regions that they once left."""
    gates = Gate._base_manager.using(reach.connection(region).alias)
    old = gates.filter(state=gate.State.GONE, set_at__lt=timezone.now() - TOMBSTONE_KEPT)
    named = set(old.values_list("workspace_id", flat=True))
    existing = set(Workspace.objects.filter(pk__in=named).values_list("pk", flat=True))
    old.filter(workspace_id__in=named - existing).delete()


def _passes(side: Side) -> list[Pass]:
    passes: list[Pass] = []
    for table in reversed(tables.regional()):
        passes += [partial(_unlink, side, table.name, column) for column in table.loops]
        passes.append(partial(_delete, side, table.name))
    return passes


def _unlink(side: Side, table: str, column: str, after: UUID) -> Batch:
    some = SOME.format(table=table, condition=f"{column} IS NOT NULL")
    changed = side.execute(f"UPDATE {table} SET {column} = NULL WHERE {some} RETURNING 1", most=BATCH)
    return Batch(0, after if len(changed) == BATCH else None)


def _delete(side: Side, table: str, after: UUID) -> Batch:
    some = SOME.format(table=table, condition="TRUE")
    deleted = side.execute(f"DELETE FROM {table} WHERE {some} RETURNING 1", most=BATCH)
    return Batch(len(deleted), after if len(deleted) == BATCH else None)

"""Content that a restore has brought back to a region which its workspace has left, or that was erased.

It is only ever erased on request: if it is the control database that is out of date, it is the only copy.
"""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import connections
from django.db.models import Max

from config.ops.services.console import CannotRun
from config.ops.upgrades import databases
from workspaces.actions.audit import THE_OPERATOR
from workspaces.models import AuditEntry, Workspace
from workspaces.regions.relocation import copy, sides, stages
from workspaces.regions.relocation.models import ENDED, Move
from workspaces.regions.relocation.sides import Overtaken, Side
from workspaces.tenancy import regions
from workspaces.tenancy.gate import State

# It leaps along the index from one workspace to the next, where DISTINCT would read every row.
OWNERS = """
    WITH RECURSIVE owners (id) AS (
        (SELECT workspace_id FROM {table} ORDER BY 1 LIMIT 1)
        UNION ALL
        SELECT (SELECT workspace_id FROM {table} WHERE workspace_id > owners.id ORDER BY 1 LIMIT 1)
        FROM owners WHERE owners.id IS NOT NULL
    ) SELECT id FROM owners WHERE id IS NOT NULL
"""


@dataclass(frozen=True)
class Stray:
    id: UUID
    region: str
    # Both are empty if the control database has no such workspace.
    slug: str = ""
    home: str = ""

    @property
    def text(self) -> str:
        whose = (
            f"the workspace {self.slug}, which lives in {self.home}"
            if self.home
            else "a workspace that was erased, or is newer than the control database"
        )
        return f"The region {self.region} holds content of {whose}."

    @property
    def remedy(self) -> str:
        return f"If that copy is not needed, run `teamlore strays --region {self.region} --erase {self.id}`."


def find(region: str) -> list[Stray]:
    with (
        regions.connection(regions.get(region)).cursor() as there,
        connections["default"].cursor() as control,
    ):
        return compare(region, there, control)


def compare(region: str, there: Any, control: Any) -> list[Stray]:
    """By hand and with any cursors, because just after a restore the tables may be older than the models."""
    owners = _owners(there)
    moves = databases.rows(control, "relocation_move", "workspace_id, source, target, stage")
    for pk, source, target, stage in moves:
        if region in (source, target) and stage not in ENDED:
            owners.discard(pk)
    workspaces = databases.rows(control, "workspaces_workspace", "id, slug, region")
    known = {pk: Stray(pk, region, slug, home) for pk, slug, home in workspaces}
    # A region that the settings do not define may be this one, under its former name.
    elsewhere = {"", *settings.REGIONS} - {region}
    found = (known.get(pk, Stray(pk, region)) for pk in sorted(owners))
    return [stray for stray in found if stray.home in elsewhere]


def erase(region: str, pk: UUID) -> None:
    # Read first: any move that begins from now on overtakes this erasure.
    moves = Move.objects.filter(workspace_id=pk).aggregate(last=Max("number"))["last"] or 0
    stray = next((each for each in find(region) if each.id == pk), None)
    if stray is None:
        raise CannotRun(f"{pk} is no stray in {databases.title(region)}; `teamlore strays` lists them.")
    if stray.home:
        epoch = moves * len(stages.EPOCHS) + stages.AFTER
        _erase_copy(Side(Workspace.objects.get(pk=pk), region, State.GONE, epoch))
    else:
        copy.erase_for_good(Workspace(pk=pk, region=region))
    subject = f"{stray.slug or pk} in {region}"
    AuditEntry.objects.create(action="stray.erased", subject=subject, actor_name=THE_OPERATOR)


def _erase_copy(side: Side) -> None:
    _check_is_a_copy(side)
    try:
        side.set_gate()
        while not copy.erase_some(side)[1]:
            pass
    except Overtaken:
        raise CannotRun(
            f"The region {side.region} has seen a later move of {side.workspace.slug} than the control "
            "database knew of, so its content is not erased; wait for the move, or restore a later backup."
        ) from None


def _check_is_a_copy(side: Side) -> None:
    """As far as this node can see."""
    home = Side(side.workspace, side.workspace.region, side.state, side.epoch)
    if not regions.get(home.region).database:
        return
    with home.database.cursor() as cursor:
        if side.is_one_with(home) or side.workspace.pk not in _owners(cursor):
            raise CannotRun(
                f"That is the only copy of {side.workspace.slug}: the region {home.region} has no other. "
                "Restore the files of one backup, or delete the workspace first."
            )


def _owners(cursor: Any) -> set[UUID]:
    owners: set[UUID] = set()
    for table in sides.regional():
        if databases.exists(cursor, table.name):
            cursor.execute(OWNERS.format(table=table.name))
            owners.update(pk for (pk,) in cursor.fetchall())
    return owners

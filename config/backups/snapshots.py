"""One moment of several databases, for pg_dump to read however long it takes.

No transaction spans them, so their snapshots are taken within milliseconds, and the control
database's last: whatever a region's rows name is then in it. If meanwhile a workspace changed its
region, a move went on to its next step or a domain was deleted, all are taken again.
"""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import psycopg
from django.utils import timezone

from config.backups import direct
from config.regions import DEFAULT
from config.services.console import CannotRun, cause
from config.upgrades import places, versions

ATTEMPTS = 50
# By hand, because before an upgrade the tables are older than the models.
LAYOUT = {"workspaces_workspace": "id, region", "workspaces_domain": "id", "relocation_move": "id, stage"}
BEGIN = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0"


class Failed(CannotRun):
    """One database is the cause; the others can be backed up without it."""

    def __init__(self, database: str, message: str) -> None:
        super().__init__(message)
        self.database = database


@dataclass(frozen=True)
class Snapshot:
    id: str
    applied: list[str]
    connection: direct.Connection


@dataclass(frozen=True)
class Moment:
    at: datetime
    snapshots: dict[str, Snapshot]
    workspaces: dict[str, str]
    installation: str


@contextlib.contextmanager
def blaming(database: str) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise Failed(database, f"{places.subject(database)} could not be read ({cause(error)}).") from error
    except CannotRun as refusal:
        raise Failed(database, str(refusal)) from refusal


@contextlib.contextmanager
def held(names: Sequence[str]) -> Iterator[Moment]:
    with contextlib.ExitStack() as stack:
        connections = {}
        for name in [*(name for name in names if name != DEFAULT), DEFAULT]:
            with blaming(name):
                connections[name] = stack.enter_context(contextlib.closing(direct.connect(name)))
        for _ in range(ATTEMPTS):
            if moment := _attempt(connections):
                yield moment
                return
            time.sleep(0.05)
        raise Failed(DEFAULT, "Workspaces kept being made or moved while the backup began; try again.")


def _attempt(connections: dict[str, direct.Connection]) -> Moment | None:
    control = connections[DEFAULT]
    for name, connection in connections.items():
        with blaming(name):
            connection.rollback()
    before, at = _layout(control), timezone.now()
    snapshots = {name: _export(name, connection) for name, connection in connections.items()}
    if _layout(control) != before:
        return None
    with blaming(DEFAULT):
        origins = versions.rows(control.cursor(), "backups_origin", "id")
    workspaces = {str(pk): region for pk, region in before["workspaces_workspace"]}
    return Moment(at, snapshots, workspaces, str(origins[0][0]) if origins else "")


def _layout(control: direct.Connection) -> dict[str, set[tuple[Any, ...]]]:
    with blaming(DEFAULT):
        return {
            table: set(versions.rows(control.cursor(), table, wanted)) for table, wanted in LAYOUT.items()
        }


def _export(name: str, connection: direct.Connection) -> Snapshot:
    with blaming(name):
        connection.execute(BEGIN)
        [(snapshot,)] = connection.execute("SELECT pg_export_snapshot()").fetchall()
        state = versions.read(connection.cursor())
        if state.is_half_restored:
            raise versions.half_restored(name)
        if not state.applied:
            raise CannotRun(f"{places.subject(name)} is empty, so there is nothing to back up.")
    return Snapshot(snapshot, sorted(state.applied), connection)

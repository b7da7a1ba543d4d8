"""The databases, the regions and the disks."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError

from config.home import Home
from config.ops.backups import records, strays
from config.ops.backups.backup import size
from config.ops.backups.connections import folder_of
from config.ops.doctor.findings import Finding, Status, fine, problem, refused, warning
from config.ops.services import data_folder
from config.ops.services.console import CannotRun, cause
from config.ops.upgrades import databases, version_gate
from config.regions import DEFAULT, database_variable
from workspaces.models import Workspace
from workspaces.tenancy.regions import everywhere, here

ABOUT = "SELECT current_setting('server_version'), pg_size_pretty(pg_database_size(current_database()))"
MIGRATE = "Start `teamlore serve` again, or run `teamlore migrate`."
LOW_SPACE, FULL = 2**30, 200 * 2**20


def database(name: str) -> Finding:
    connection = databases.connection(name)
    try:
        with version_gate.lifted(), connection.cursor() as cursor:
            state, pgvector = databases.read_state(cursor), databases.pgvector(cursor)
            cursor.execute(ABOUT)
            version, size = cursor.fetchone()
        if refusal := state.refusal(name):
            raise refusal
        with version_gate.lifted():
            databases.check_not_emptied(name, state)
        if state.pending:
            return problem(
                f"{databases.subject(name)} lacks {len(state.pending)} of the migrations.", MIGRATE
            )
        databases.check_pgvector(pgvector, name)
    except DatabaseError as error:
        return problem(f"{databases.subject(name)} cannot be reached ({cause(error)}).", _how_to_reach(name))
    except CannotRun as refusal:
        return refused(refusal)
    finally:
        connection.close()
    builds = f"PostgreSQL {version.split()[0]}, pgvector {pgvector or 'absent'}"
    return fine(f"{databases.subject(name)}: {builds}, {size}, migrated.")


def regions() -> Iterator[Finding]:
    for one in here():
        yield from _region(one.name)
    if stranded := databases.stranded(Counter(Workspace.objects.values_list("region", flat=True))):
        yield problem(*stranded)
        return
    elsewhere = [f"{one.name} (at {one.url})" for one in everywhere() if not one.database]
    others = f" Other nodes serve {', '.join(elsewhere)}; run this there too." if elsewhere else ""
    yield fine(f"Every workspace lies in a region that is defined.{others}")


def _region(name: str) -> Iterator[Finding]:
    # The control database has had its own check.
    if name != DEFAULT:
        yield (found := database(name))
        if found.status != Status.OK:
            return
    yield from (warning(stray.text, stray.remedy) for stray in strays.find(name))


def _how_to_reach(name: str) -> str:
    if not databases.is_embedded(name):
        return f"Check its server and {database_variable(name)}."
    home = Home.from_environment()
    if not any(map(data_folder.is_listening, (home.broker_socket, home.database_socket))):
        return f"Teamlore is not running on {home.path}. Start it, or set TEAMLORE_HOME to the server's."
    log = folder_of(name).path / "logs/postgres.log"
    return f"See {log}, and start Teamlore again if it does not come back."


def disks() -> Iterator[Finding]:
    data = [Home.from_environment().path] if databases.is_embedded(DEFAULT) else []
    scheduled = list(records.here().values()) if settings.BACKUP_HOURS else []
    by_disk: dict[int, Path] = {}
    for folder in dict.fromkeys([*data, *scheduled]):
        nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
        if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK):
            by_disk.setdefault(nearest.stat().st_dev, nearest)
        else:
            yield problem(
                f"{folder} cannot be written to.", "Make it a folder of this user's, or choose another."
            )
    yield from map(_room, by_disk.values())


def _room(folder: Path) -> Finding:
    free = shutil.disk_usage(folder).free
    text = f"{size(free)} are free for {folder}."
    if free >= LOW_SPACE:
        return fine(text)
    return (problem if free < FULL else warning)(text, "Make room, or lower TEAMLORE_BACKUP_KEEP.")

"""This node's databases, and the state that each is in."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import psycopg
from django.conf import settings
from django.db import DatabaseError, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader

from config.ops.services.console import CannotRun, cause
from config.regions import DEFAULT, database_variable, declared
from workspaces.tenancy import regions

# A table that is only there while a restore is unfinished.
RESTORING = "teamlore_restoring"
# Held by whoever migrates or restores.
LOCK = "migrating"

OLDEST_PGVECTOR = (0, 8)  # The first whose index goes on scanning until a filter is satisfied.

# A table that is there from the operator's consent until the database is migrated or restored.
ACCEPTED = "teamlore_accepted_empty"


def here() -> dict[str, str]:
    """With their aliases, the control database first."""
    return {DEFAULT: "default"} | {one.name: one.database for one in regions.here() if one.name != DEFAULT}


def connection(name: str) -> BaseDatabaseWrapper:
    return connections[here()[name]]


def is_embedded(name: str) -> bool:
    if name == DEFAULT:
        return not os.environ.get("DATABASE_URL")
    return any(one.name == name and one.is_embedded for one in declared())


def title(name: str) -> str:
    return "the control database" if name == DEFAULT else f"the region {name}"


def titles(names: Iterable[str]) -> str:
    *others, last = map(title, names)
    return f"{', '.join(others)} and {last}" if others else last


def subject(name: str) -> str:
    return "The control database" if name == DEFAULT else f"The database of the region {name}"


def stranded(workspaces_by_region: Counter[str]) -> tuple[str, str] | None:
    """What is wrong and its remedy, if workspaces lie in regions that the settings do not define."""
    if not (undefined := sorted(set(workspaces_by_region) - set(settings.REGIONS))):
        return None
    counts = ", ".join(f"{workspaces_by_region[name]} in {name}" for name in undefined)
    remedy = f"Set TEAMLORE_REGIONS={','.join([*settings.REGIONS, *undefined])}"
    if DEFAULT in undefined:
        remedy += f" ({DEFAULT} is where workspaces lie that were made before any region was named)"
    return (
        f"Workspaces lie in regions that the settings do not define, and cannot be reached: {counts}.",
        f"{remedy}. Move them out before you drop a region.",
    )


# How a database's migrations compare with the code's. It takes Django's cursors and psycopg's alike.


@dataclass(frozen=True)
class State:
    applied: frozenset[str]
    is_half_restored: bool

    @property
    def pending(self) -> set[str]:
        return _migrations()[0] - self.applied

    @property
    def unknown(self) -> frozenset[str]:
        return self.applied - known()

    def refusal(self, name: str) -> CannotRun | None:
        """Why this code must not write to the database, not even to migrate it."""
        if self.is_half_restored:
            return half_restored(name)
        if self.unknown:
            return CannotRun(
                f"{subject(name)} was migrated by a newer Teamlore ({min(self.unknown)}); run that "
                f"version, or lose what was written since the upgrade and {_how_to_go_back()}."
            )
        return None


def read_state(cursor: Any) -> State:
    applied = frozenset(f"{app}.{name}" for app, name in rows(cursor, "django_migrations", "app, name"))
    return State(applied, exists(cursor, RESTORING))


def rows(cursor: Any, table: str, columns: str) -> list[tuple[Any, ...]]:
    """There are none in a table that has not been made yet."""
    if not exists(cursor, table):
        return []
    cursor.execute(f"SELECT {columns} FROM {table}")
    return list(cursor.fetchall())


def exists(cursor: Any, table: str) -> bool:
    cursor.execute("SELECT to_regclass(%s) IS NOT NULL", [table])
    return bool(cursor.fetchone()[0])


def known() -> set[str]:
    return set.union(*_migrations())


def half_restored(name: str) -> CannotRun:
    return CannotRun(f"{subject(name)} holds an unfinished restore; run the same `teamlore restore` again.")


def _how_to_go_back() -> str:
    if not is_embedded(DEFAULT):
        return "restore your backup from before it into new databases with `teamlore restore FILE`"
    regions = "" if list(settings.REGIONS) == [DEFAULT] else f" TEAMLORE_REGIONS={','.join(settings.REGIONS)}"
    return (
        f"go back with `TEAMLORE_HOME=NEW_FOLDER{regions} teamlore restore FILE`, "
        f"where FILE is the latest *-upgrade.zip in {settings.BACKUP_FOLDERS[DEFAULT]}"
    )


@cache
def _migrations() -> tuple[set[str], set[str]]:
    """Those that a database should have, and those that they have replaced."""
    loader = MigrationLoader(None)
    replaced = (key for migration in loader.disk_migrations.values() for key in migration.replaces)
    return {".".join(key) for key in loader.graph.nodes}, {".".join(key) for key in replaced}


def check_fitness(cursor: Any, name: str) -> None:
    """Adds pgvector if that is all that it lacks."""
    cursor.execute("SHOW server_encoding")
    if (encoding := cursor.fetchone()[0]) != "UTF8":
        raise CannotRun(f"{subject(name)} is in {encoding}; create it again with ENCODING 'UTF8'.")
    if not pgvector(cursor):
        try:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        except (DatabaseError, psycopg.Error) as error:
            raise CannotRun(
                f"{subject(name)} has no pgvector ({cause(error)}); install pgvector on its server "
                "and run `CREATE EXTENSION vector` in it as a superuser."
            ) from error
    check_pgvector(pgvector(cursor), name)


def pgvector(cursor: Any) -> str:
    cursor.execute("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    return str(row[0]) if (row := cursor.fetchone()) else ""


def check_pgvector(version: str, name: str) -> None:
    if version and tuple(int(part) for part in version.split(".")[:2]) < OLDEST_PGVECTOR:
        raise CannotRun(
            f"{subject(name)} has pgvector {version}; install {'.'.join(map(str, OLDEST_PGVECTOR))} "
            "or later and run `ALTER EXTENSION vector UPDATE` in it."
        )


# A region whose database is empty although workspaces live there has lost its content. Migrating it would
# hide the loss, bar the restore, and let pruning take the good backups.


def check_not_emptied(name: str, state: State) -> None:
    if name == DEFAULT or state.applied:
        return
    with connection(name).cursor() as cursor:
        if exists(cursor, ACCEPTED):
            return
    with connections["default"].cursor() as cursor:
        if (name,) not in rows(cursor, "workspaces_workspace", "DISTINCT region"):
            return
    setting = "TEAMLORE_HOME" if is_embedded(name) else database_variable(name)
    raise CannotRun(
        f"{subject(name)} is empty, but workspaces live there; check {setting}, "
        "or run `teamlore restore FILE --regions-only`, "
        f"or give up their content with `teamlore accept_empty --region {name}`."
    )


def accept_empty(cursor: Any) -> bool:
    """Returns whether the database is empty."""
    state = read_state(cursor)
    if is_empty := not (state.applied or state.is_half_restored):
        cursor.execute(f"CREATE TABLE IF NOT EXISTS {ACCEPTED} ()")
    return is_empty

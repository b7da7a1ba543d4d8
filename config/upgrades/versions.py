"""How a database's migrations compare with the code's. It takes Django's cursors and psycopg's alike."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.db.migrations.loader import MigrationLoader

from config.regions import DEFAULT
from config.services.console import CannotRun
from config.upgrades import places

# A table that is only there while a restore is unfinished.
RESTORING = "teamlore_restoring"
# Held by whoever migrates or restores.
LOCK = "migrating"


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
                f"{places.subject(name)} was migrated by a newer Teamlore ({min(self.unknown)}); run that "
                f"version, or lose what was written since the upgrade and {_how_to_go_back()}."
            )
        return None


def read(cursor: Any) -> State:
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
    return CannotRun(
        f"{places.subject(name)} holds an unfinished restore; run the same `teamlore restore` again."
    )


def _how_to_go_back() -> str:
    if not places.is_embedded(DEFAULT):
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

"""A region whose database is empty although workspaces live there has lost its content.

Migrating it would hide the loss, bar the restore, and let pruning take the good backups.
"""

from typing import Any

from django.db import connections

from config.regions import DEFAULT
from config.services.console import CannotRun
from config.upgrades import places, versions

# A table that is there from the operator's consent until the database is migrated or restored.
ACCEPTED = "teamlore_accepted_empty"


def check(name: str, state: versions.State) -> None:
    if name == DEFAULT or state.applied:
        return
    with connections[places.here()[name]].cursor() as cursor:
        if versions.exists(cursor, ACCEPTED):
            return
    with connections["default"].cursor() as cursor:
        if (name,) not in versions.rows(cursor, "workspaces_workspace", "DISTINCT region"):
            return
    setting = "TEAMLORE_HOME" if places.is_embedded(name) else places.variable(name)
    raise CannotRun(
        f"{places.subject(name)} is empty, but workspaces live there; check {setting}, "
        "or run `teamlore restore FILE --regions-only`, "
        f"or give up their content with `teamlore accept_empty --region {name}`."
    )


def accept(cursor: Any) -> bool:
    """Returns whether the database is empty."""
    state = versions.read(cursor)
    if is_empty := not (state.applied or state.is_half_restored):
        cursor.execute(f"CREATE TABLE IF NOT EXISTS {ACCEPTED} ()")
    return is_empty


def forget(cursor: Any) -> None:
    cursor.execute(f"DROP TABLE IF EXISTS {ACCEPTED}")

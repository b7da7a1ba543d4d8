"""Brings this node's databases up to the code's version."""

import contextlib
from collections import Counter

from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connections

from config.ops.backups import replay
from config.ops.backups.connections import unless_serving
from config.ops.backups.models import Origin
from config.ops.services.console import CannotRun, cause, say, warn
from config.ops.upgrades import databases, pre_upgrade_backup, version_gate
from config.regions import DEFAULT, database_variable
from workspaces.models import Workspace
from workspaces.tenancy import pooling


def upgrade() -> None:
    """A named region that is down, half restored or has lost its content is left for `catch_up`."""
    with version_gate.lifted():
        _reach(DEFAULT)
        with pooling.alone(connections["default"], databases.LOCK):
            _migrate(_survey(warns=True))
            Origin.objects.get_or_create()
            replay.begin_journal()
            replay.carry_out()
    if stranded := databases.stranded(Counter(Workspace.objects.values_list("region", flat=True))):
        warn(" ".join(stranded))


def migrate_all() -> None:
    """`teamlore migrate`, which also works while the embedded servers are stopped."""
    with unless_serving(databases.here()):
        upgrade()
    say("The databases that could be reached are up to date.")


def catch_up() -> None:
    """Migrates the regions that have come back since the start."""
    if len(databases.here()) == 1:
        return
    with version_gate.lifted(), contextlib.ExitStack() as stack:
        # Connections that were let through the gate must not stay open.
        stack.callback(_close_regions)
        if any(state.pending for state in _survey(warns=False).values()):
            with pooling.alone(connections["default"], databases.LOCK):
                _migrate(_survey(warns=False))


def refuse_other_versions(*, may_be_behind: bool = False) -> None:
    """For a command that writes. It finds out for itself about a database that is down."""
    for name, alias in databases.here().items():
        with (
            contextlib.suppress(OperationalError),
            version_gate.lifted(),
            contextlib.closing(connections[alias]),
        ):
            state = _state(name)
            if (refusal := state.refusal(name)) and (name == DEFAULT or state.unknown):
                raise refusal
            if name == DEFAULT and state.pending and not may_be_behind:
                raise CannotRun(
                    f"{databases.subject(name)} is older than this Teamlore; "
                    "start `teamlore serve` again, or run `teamlore migrate`, first."
                )


def _survey(*, warns: bool) -> dict[str, databases.State]:
    """Only the start warns of a region that is left out."""
    states = {}
    for name in databases.here():
        try:
            _reach(name)
            if (state := _state(name)).is_half_restored:
                raise databases.half_restored(name)
            databases.check_not_emptied(name, state)
        except CannotRun as refusal:
            if name == DEFAULT:
                raise
            if warns:
                warn(f"{refusal} Its workspaces are answered with 503 until then.")
            continue
        if newer := state.refusal(name):
            raise newer
        states[name] = state
    return states


def _migrate(states: dict[str, databases.State]) -> None:
    for name in states:
        with databases.connection(name).cursor() as cursor:
            databases.check_fitness(cursor, name)
    backup = pre_upgrade_backup.ensure(states)
    for name in (name for name, state in states.items() if state.pending):
        warn(f"Migrating {databases.title(name)} ...")
        alias = databases.here()[name]
        try:
            call_command("migrate", database=alias, interactive=False, verbosity=0, skip_checks=True)
        except DatabaseError as error:
            or_else = ", or restore the backup named above with the former version" if backup else ""
            raise CannotRun(
                f"{databases.subject(name)} could not be migrated ({cause(error)}); "
                f"start again to go on{or_else}."
            ) from error
        with databases.connection(name).cursor() as cursor:
            cursor.execute(f"DROP TABLE IF EXISTS {databases.ACCEPTED}")
    pre_upgrade_backup.forget()
    if backup:
        backup.record()


def _reach(name: str) -> None:
    try:
        databases.connection(name).ensure_connection()
    except DatabaseError as error:
        remedy = "start Teamlore again" if databases.is_embedded(name) else f"check {database_variable(name)}"
        raise CannotRun(f"{databases.subject(name)} cannot be reached ({cause(error)}); {remedy}.") from error


def _state(name: str) -> databases.State:
    with databases.connection(name).cursor() as cursor:
        return databases.read_state(cursor)


def _close_regions() -> None:
    for name, alias in databases.here().items():
        if name != DEFAULT:
            connections[alias].close()

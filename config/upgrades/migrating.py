"""Brings this node's databases up to the code's version."""

import contextlib
from collections import Counter
from collections.abc import Callable

from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connections

from config.backups import embedded, journal, replay
from config.backups.models import Origin
from config.regions import DEFAULT
from config.services.console import CannotRun, cause, say, warn
from config.upgrades import emptiness, fitness, gate, places, versions, way_back
from workspaces import pooling
from workspaces.models import Workspace


def upgrade() -> None:
    """A named region that is down, half restored or has lost its content is left for `catch_up`."""
    with gate.lifted():
        _reach(DEFAULT)
        with pooling.alone(connections["default"], versions.LOCK):
            _migrate(_survey(warn))
            Origin.objects.get_or_create()
            journal.begin()
            replay.carry_out()
    if stranded := places.stranded(Counter(Workspace.objects.values_list("region", flat=True))):
        warn(" ".join(stranded))


def migrate_all() -> None:
    """`teamlore migrate`, which also works while the embedded servers are stopped."""
    with embedded.unless_serving(places.here()):
        upgrade()
    say("The databases that could be reached are up to date.")


def catch_up() -> None:
    """Migrates the regions that have come back since the start."""
    if len(places.here()) == 1:
        return
    with gate.lifted(), contextlib.ExitStack() as stack:
        # Connections that were let through the gate must not stay open.
        stack.callback(_close_regions)
        if any(state.pending for state in _survey(_ignore).values()):
            with pooling.alone(connections["default"], versions.LOCK):
                _migrate(_survey(_ignore))


def refuse_other_versions(*, may_be_behind: bool = False) -> None:
    """For a command that writes. It finds out for itself about a database that is down."""
    for name, alias in places.here().items():
        with contextlib.suppress(OperationalError), gate.lifted(), contextlib.closing(connections[alias]):
            state = _state(name)
            if (refusal := state.refusal(name)) and (name == DEFAULT or state.unknown):
                raise refusal
            if name == DEFAULT and state.pending and not may_be_behind:
                raise CannotRun(
                    f"{places.subject(name)} is older than this Teamlore; "
                    "start `teamlore serve` again, or run `teamlore migrate`, first."
                )


def _survey(report: Callable[[str], None]) -> dict[str, versions.State]:
    states = {}
    for name in places.here():
        try:
            _reach(name)
            if (state := _state(name)).is_half_restored:
                raise versions.half_restored(name)
            emptiness.check(name, state)
        except CannotRun as refusal:
            if name == DEFAULT:
                raise
            report(f"{refusal} Its workspaces are answered with 503 until then.")
            continue
        if newer := state.refusal(name):
            raise newer
        states[name] = state
    return states


def _migrate(states: dict[str, versions.State]) -> None:
    aliases = places.here()
    for name in states:
        with connections[aliases[name]].cursor() as cursor:
            fitness.check(cursor, name)
    backup = way_back.secure(states)
    for name in (name for name, state in states.items() if state.pending):
        warn(f"Migrating {places.title(name)} ...")
        try:
            call_command("migrate", database=aliases[name], interactive=False, verbosity=0, skip_checks=True)
        except DatabaseError as error:
            or_else = ", or restore the backup named above with the former version" if backup else ""
            raise CannotRun(
                f"{places.subject(name)} could not be migrated ({cause(error)}); "
                f"start again to go on{or_else}."
            ) from error
        with connections[aliases[name]].cursor() as cursor:
            emptiness.forget(cursor)
    way_back.forget()
    if backup:
        backup.record()


def _reach(name: str) -> None:
    try:
        connections[places.here()[name]].ensure_connection()
    except DatabaseError as error:
        remedy = "start Teamlore again" if places.is_embedded(name) else f"check {places.variable(name)}"
        raise CannotRun(f"{places.subject(name)} cannot be reached ({cause(error)}); {remedy}.") from error


def _state(name: str) -> versions.State:
    with connections[places.here()[name]].cursor() as cursor:
        return versions.read(cursor)


def _close_regions() -> None:
    for name, alias in places.here().items():
        if name != DEFAULT:
            connections[alias].close()


def _ignore(text: str) -> None:
    """The start has said it."""

"""Carries out a restore."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import psycopg
from django.db import DatabaseError

from config.backups import direct, embedded, journal, records, replay, strays, targets, tools
from config.backups.manifest import member_for
from config.backups.plans import Plan
from config.home import Home
from config.regions import DEFAULT
from config.services import claim
from config.services.console import CannotRun, cause, say
from config.upgrades import emptiness, places, versions

CLOSED = (
    "What was revoked or erased after this backup is not known, so each workspace stays CLOSED until one of "
    "its owners signs in and reopens it. If you know that nothing was, restore with --reopen instead."
)


def restore(plan: Plan, *, reopen: bool = False) -> list[str]:
    """Returns what the operator should know besides."""
    try:
        with _claimed(plan) as claimed:
            tools.ensure()
            # The control database is the first to be marked and the last to be released.
            for name in reversed(plan.sources):
                claimed[name].begin()
            if plan.secret_key:
                Home.from_environment().adopt_secret_key(plan.secret_key)
            for name, source in plan.sources.items():
                say(f"Restoring {places.title(name)} from {source.path} ...")
                tools.load(name, source.pieces(member_for(name)))
                claimed[name].analyse()
            for name in plan.given_up:
                _accept_if_empty(name)
            closing = _note_revocations(plan, reopen)
            for name in plan.sources:
                claimed[name].finish()
            _record(plan)
            return [*closing, *_moved_since(plan), *_strays(claimed)]
    except psycopg.Error as error:
        raise CannotRun(f"The restore failed ({cause(error)}); see to that and run it again.") from error


@contextlib.contextmanager
def _claimed(plan: Plan) -> Iterator[dict[str, targets.Target]]:
    with contextlib.ExitStack() as stack:
        names = list(dict.fromkeys([DEFAULT, *plan.sources]))
        if any(places.is_embedded(name) for name in plan.sources):
            stack.enter_context(claim.data_folder(Home.from_environment()))
        elif DEFAULT not in plan.sources:
            stack.enter_context(embedded.unless_serving([DEFAULT]))
        claimed = {}
        # No server is made until all that exist have been found empty.
        for name in sorted(names, key=lambda name: places.is_embedded(name) and not embedded.exists(name)):
            if places.is_embedded(name) and any(map(places.is_embedded, plan.sources)):
                stack.enter_context(embedded.running(name))
            if name in plan.sources:
                claimed[name] = stack.enter_context(targets.opened(name))
            else:
                _check_installation(plan)
        yield claimed


def _note_revocations(plan: Plan, reopen: bool) -> list[str]:
    """The list is where the backup says, or beside `backups/` if the data folder has been moved."""
    sources = plan.sources.values()
    named = [Path(one.manifest.revocations) for one in sources if one.manifest.revocations]
    taken_at = min(one.manifest.taken_at for one in sources)
    found = journal.find([*named, *(one.path.parent.parent / journal.NAME for one in sources)], taken_at)
    is_known = reopen or found.covers(taken_at)
    with contextlib.closing(direct.connect(DEFAULT)) as control:
        replay.prepare(control, found, taken_at, regions=list(plan.sources), is_known=is_known)
    journal.begin()
    journal.hand_over(found)
    return [] if is_known else [CLOSED]


def _check_installation(plan: Plan) -> None:
    if {str(pk) for (pk,) in _from_control("backups_origin", "id")} != {plan.newest.installation}:
        raise CannotRun("This control database is not that of the backup's installation; restore it first.")


def _accept_if_empty(name: str) -> None:
    """One that is down is passed over. If it comes back empty, the start says what to do."""
    with contextlib.suppress(CannotRun, psycopg.Error), contextlib.ExitStack() as stack:
        if places.is_embedded(name):
            stack.enter_context(embedded.running(name))
        emptiness.accept(stack.enter_context(contextlib.closing(direct.connect(name))).cursor())


def _record(plan: Plan) -> None:
    """A backup does not hold its own record. Until an older one is migrated, there may be no place for it."""
    with contextlib.suppress(DatabaseError):
        for name, source in plan.sources.items():
            records.record(source.manifest.taken_at, {name: source.path}, {})


def _moved_since(plan: Plan) -> Iterator[str]:
    """Parts of one backup agree. Those taken at different times may not."""
    for pk, slug, region in _from_control("workspaces_workspace", "id, slug, region"):
        source = plan.sources.get(region)
        if source and (then := source.manifest.workspaces.get(str(pk), region)) != region:
            yield (
                f"WARNING: the workspace {slug} belongs in the region {region}, but was in {then} when "
                f"{source.path} was taken, so its content was NOT restored. Use the files of one backup."
            )


def _strays(claimed: dict[str, targets.Target]) -> Iterator[str]:
    with contextlib.closing(direct.connect(DEFAULT)) as control:
        for name, target in claimed.items():
            for stray in strays.compare(name, target.connection.cursor(), control.cursor()):
                yield f"WARNING: {stray.text} {stray.remedy}"


def _from_control(table: str, columns: str) -> list[tuple[str, ...]]:
    with contextlib.closing(direct.connect(DEFAULT)) as control:
        return versions.rows(control.cursor(), table, columns)

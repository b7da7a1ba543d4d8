"""Plans a restore, and carries it out."""

import contextlib
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psycopg
from django.conf import settings
from django.db import DatabaseError

from config.home import NO_SECRET_KEY, Home
from config.ops.backups import archive, connections, pg_dump, records, replay, strays
from config.ops.backups.archive import SECRET_KEY, Manifest, Reader, member_for
from config.ops.backups.models import RemoteAttempt
from config.ops.backups.remote.history import ID_LENGTH
from config.ops.services import data_folder
from config.ops.services.console import CannotRun, cause, say
from config.ops.upgrades import databases
from config.regions import DEFAULT, database_variable

# Those that an extension brought along do not count.
TABLES = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind IN ('r', 'p') AND relnamespace = current_schema()::regnamespace
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e')
"""

CLOSED = (
    "Each workspace stays CLOSED until one of its owners signs in and presses “Reopen it”, because {}. "
    "If you know that nothing else was, restore again with --reopen, into an empty folder or database."
)
NO_LIST = "Teamlore {} kept no list of the keys, members and memories that were revoked or erased afterwards"
PART_OF_LIST = "the list of what was revoked or erased after the backup is lost, or may lack its end"


@dataclass(frozen=True)
class Plan:
    # The file that each database comes from; the control database is last.
    sources: dict[str, Reader]
    # What the data folder must be given. None if the environment has it, or only regions are restored.
    secret_key: str | None
    # The regions of this node that the installation is to go on without.
    given_up: Sequence[str] = ()

    @property
    def newest(self) -> Manifest:
        return max((each.manifest for each in self.sources.values()), key=lambda one: one.taken_at)


def plan(files: Sequence[Reader], *, without: Collection[str], regions_only: bool) -> Plan:
    check_files(files)
    # Of two parts for one database, the later wins.
    by_age = sorted(files, key=lambda file: file.manifest.taken_at)
    sources = {name: file for file in by_age for name in file.manifest.databases}
    control = sources.pop(DEFAULT, None)
    sources = {name: file for name, file in sources.items() if name not in without}
    if regions_only:
        if not sources:
            raise CannotRun("That leaves no region to restore.")
        _check_regions(sources, by_age[-1].manifest)
        return Plan(sources, None)
    if control is None:
        raise CannotRun("No file holds the control database; add the one that does, or give --regions-only.")
    in_use = set(control.manifest.workspaces.values()) - set(without)
    if missing := sorted(in_use - {DEFAULT, *sources}):
        raise CannotRun(
            f"No file holds {databases.titles(missing)}; add the file that does, "
            f"or go on with {' '.join(f'--without {name}' for name in missing)}."
        )
    _check_regions(in_use | set(sources), control.manifest)
    given_up = [name for name in databases.here() if name in without and name != DEFAULT]
    return Plan(sources | {DEFAULT: control}, _secret_key(control), given_up)


def check_files(files: Sequence[Reader]) -> None:
    for file in files:
        if any(set(applied) - databases.known() for applied in file.manifest.databases.values()):
            raise archive.newer(file.path)
        if file.manifest.installation != files[0].manifest.installation:
            raise CannotRun(f"{file.path} and {files[0].path} are backups of different installations.")
        file.verify()


def _check_regions(names: Collection[str], manifest: Manifest) -> None:
    if undefined := sorted(set(names) - set(settings.REGIONS)):
        former = manifest.settings.get("TEAMLORE_REGIONS", "").lower().replace(",", " ").split()
        present = settings.REGIONS if os.environ.get("TEAMLORE_REGIONS") else ()
        listed = ",".join(dict.fromkeys([*present, *former, *undefined]))
        raise CannotRun(
            f"The settings do not define {', '.join(undefined)}, which the backup needs; "
            f"set TEAMLORE_REGIONS={listed} for this command and for `teamlore serve`."
        )
    for name in sorted(set(names) - set(databases.here())):
        raise CannotRun(
            f"This node has no database for the region {name}; set {database_variable(name)}, or give "
            f"--without {name} and restore it with --regions-only on a node that has."
        )


def _secret_key(control: Reader) -> str | None:
    key = os.fsdecode(b"".join(control.pieces(SECRET_KEY)))
    if settings.SECRET_KEY == NO_SECRET_KEY:
        return key
    if key != settings.SECRET_KEY:
        or_else = f", or set it to what `unzip -p {control.path} {SECRET_KEY}` prints"
        raise CannotRun(
            "TEAMLORE_SECRET_KEY is not the backup's, so second factors and sign-on secrets could not be "
            f"read; unset it{or_else if isinstance(control.path, Path) else ''}."
        )
    return None


class Target:
    """A database that is being restored into. It carries a mark until the whole restore is done."""

    def __init__(self, name: str, connection: connections.Connection) -> None:
        self.name = name
        self.connection = connection

    def check_is_free(self) -> None:
        # A node that starts meanwhile would otherwise migrate it.
        locked = self.connection.execute(
            "SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", [databases.LOCK]
        )
        if locked.fetchone() != (True,):
            raise CannotRun(
                f"{databases.subject(self.name)} is being restored or migrated; wait until that ends."
            )
        tables = set(self._tables()) - {databases.ACCEPTED}
        if tables and databases.RESTORING not in tables:
            remedy = (
                "set TEAMLORE_HOME to a new folder"
                if databases.is_embedded(self.name)
                else f"set {database_variable(self.name)} to a new database"
            )
            raise CannotRun(f"{databases.subject(self.name)} is not empty, and is left as it is; {remedy}.")

    def begin(self) -> None:
        """Clears away what an interrupted restore left."""
        with self.connection.transaction():
            databases.check_fitness(self.connection.cursor(), self.name)
            if tables := self._tables():
                self.connection.execute(f"DROP TABLE {', '.join(tables)} CASCADE")
            self.connection.execute(f"CREATE TABLE {databases.RESTORING} ()")

    def analyse(self) -> None:
        """A dump has no statistics, and without them the first searches would be planned badly."""
        self.connection.execute(f"ANALYZE {', '.join(self._tables())}")

    def finish(self) -> None:
        self.connection.execute(f"DROP TABLE {databases.RESTORING} CASCADE")

    def _tables(self) -> list[str]:
        return [name for (name,) in self.connection.execute(TABLES)]


def restore(plan: Plan, *, reopen: bool = False, revoked: Sequence[replay.Entry] = ()) -> list[str]:
    """`revoked` is what a remote place knows of. Returns what the operator should know besides."""
    try:
        with _claimed(plan) as claimed:
            pg_dump.ensure()
            # The control database is the first to be marked and the last to be released.
            for name in reversed(plan.sources):
                claimed[name].begin()
            if plan.secret_key:
                Home.from_environment().adopt_secret_key(plan.secret_key)
            for name, source in plan.sources.items():
                say(f"Restoring {databases.title(name)} from {source.path} ...")
                pg_dump.load(name, source.pieces(member_for(name)))
                claimed[name].analyse()
            for name in plan.given_up:
                _accept_if_empty(name)
            closing = _note_revocations(plan, reopen, revoked)
            for name in plan.sources:
                claimed[name].finish()
            _record(plan)
            return [*closing, *_moved_since(plan), *_strays(claimed)]
    except psycopg.Error as error:
        raise CannotRun(f"The restore failed ({cause(error)}); see to that and run it again.") from error


@contextlib.contextmanager
def _claimed(plan: Plan) -> Iterator[dict[str, Target]]:
    with contextlib.ExitStack() as stack:
        names = list(dict.fromkeys([DEFAULT, *plan.sources]))
        if any(databases.is_embedded(name) for name in plan.sources):
            stack.enter_context(data_folder.data_folder(Home.from_environment()))
        elif DEFAULT not in plan.sources:
            stack.enter_context(connections.unless_serving([DEFAULT]))
        claimed = {}
        # No server is made until all that exist have been found empty.
        for name in sorted(
            names, key=lambda name: databases.is_embedded(name) and not connections.has_embedded(name)
        ):
            if databases.is_embedded(name) and any(map(databases.is_embedded, plan.sources)):
                stack.enter_context(connections.running_embedded(name))
            if name in plan.sources:
                connection = stack.enter_context(contextlib.closing(connections.connect(name)))
                claimed[name] = Target(name, connection)
                claimed[name].check_is_free()
            elif {str(pk) for (pk,) in _from_control("backups_origin", "id")} != {plan.newest.installation}:
                raise CannotRun(
                    "This control database is not that of the backup's installation; restore it first."
                )
        yield claimed


def _note_revocations(plan: Plan, reopen: bool, revoked: Sequence[replay.Entry]) -> list[str]:
    """The list is where the backup says, or beside `backups/` if the data folder has been moved."""
    sources = plan.sources.values()
    named = [Path(one.manifest.revocations) for one in sources if one.manifest.revocations]
    taken_at = min(one.manifest.taken_at for one in sources)
    moved = [Home(one.path.parent.parent).revocations for one in sources if isinstance(one.path, Path)]
    found = replay.find_journal([*named, *moved], taken_at)
    found.entries += [entry for entry in revoked if entry not in found.entries]
    is_known = reopen or found.covers(taken_at)
    with contextlib.closing(connections.connect(DEFAULT)) as control:
        replay.prepare(control, found, taken_at, regions=list(plan.sources), is_known=is_known)
    replay.begin_journal()
    replay.hand_over(found)
    if is_known:
        return []
    closed = CLOSED.format(PART_OF_LIST if named else NO_LIST.format(plan.newest.teamlore))
    later = [time for time in map(replay.time_of, found.entries) if time >= taken_at]
    known = (
        f"The revocations and erasures up to {max(later):%Y-%m-%d %H:%M:%S} UTC are made again."
        if later
        else ""
    )
    return [known, closed] if later else [closed]


def _accept_if_empty(name: str) -> None:
    """One that is down is passed over. If it comes back empty, the start says what to do."""
    with contextlib.suppress(CannotRun, psycopg.Error), contextlib.ExitStack() as stack:
        if databases.is_embedded(name):
            stack.enter_context(connections.running_embedded(name))
        databases.accept_empty(stack.enter_context(contextlib.closing(connections.connect(name))).cursor())


def _record(plan: Plan) -> None:
    """A backup does not hold its own record. Until an older one is migrated, there may be no place for it."""
    with contextlib.suppress(DatabaseError):
        for name, source in plan.sources.items():
            records.record(source.manifest.taken_at, {name: source.path}, {})
    if DEFAULT in plan.sources:
        with contextlib.suppress(DatabaseError):
            RemoteAttempt.objects.update(is_inherited=True)
            for name, source in plan.sources.items():
                sent = RemoteAttempt.objects.filter(database=name, backup=source.manifest.id[:ID_LENGTH])
                sent.update(is_finished=True, failure="")


def _moved_since(plan: Plan) -> Iterator[str]:
    """Parts of one backup agree. Those taken at different times may not."""
    for pk, slug, region in _from_control("workspaces_workspace", "id, slug, region"):
        source = plan.sources.get(region)
        if source and (then := source.manifest.workspaces.get(str(pk), region)) != region:
            yield (
                f"WARNING: the workspace {slug} belongs in the region {region}, but was in {then} when "
                f"{source.path} was taken, so its content was NOT restored. Use the files of one backup."
            )


def _strays(claimed: dict[str, Target]) -> Iterator[str]:
    with contextlib.closing(connections.connect(DEFAULT)) as control:
        for name, target in claimed.items():
            for stray in strays.compare(name, target.connection.cursor(), control.cursor()):
                yield f"WARNING: {stray.text} {stray.remedy}"


def _from_control(table: str, columns: str) -> list[tuple[str, ...]]:
    with contextlib.closing(connections.connect(DEFAULT)) as control:
        return databases.rows(control.cursor(), table, columns)

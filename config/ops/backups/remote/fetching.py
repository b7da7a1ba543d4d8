"""Lists remote backups, chooses one and downloads it: for a restore, or for the check that one would work."""

import contextlib
import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from django.conf import settings

from config.home import Home
from config.ops.backups import archive, records, replay, trial
from config.ops.backups.backup import size
from config.ops.backups.models import Origin, RemoteAttempt
from config.ops.backups.remote import history, sending
from config.ops.backups.remote.history import JOURNAL, Snapshot
from config.ops.backups.remote.restic import Missing, Repository
from config.ops.services.console import CannotRun
from config.ops.upgrades import databases
from config.regions import DEFAULT

HEADINGS = ("ID", "TAKEN (UTC)", "DATABASE", "WORKSPACES", "SIZE", "FROM", "INSTALLATION", "")


@dataclass(frozen=True)
class Source:
    """A database's place, and all that it holds."""

    repository: Repository
    snapshots: list[Snapshot]


def look(names: Collection[str], password: str) -> dict[str, Source]:
    """A region's place may be empty. Whether a restore can do without it is seen later."""
    read, sources = cache(history.read), {}
    for name in names:
        repository = Repository(settings.BACKUP_REMOTES[name], password)
        try:
            sources[name] = Source(repository, read(repository))
        except Missing:
            if name == DEFAULT:
                raise
    return sources


def table(sources: dict[str, Source], installation: str = "") -> str:
    rows = []
    for name, source in sources.items():
        latest = history.latest(snapshots := history.of(source.snapshots, name, installation))
        rows += [_row(one, one in latest) for one in snapshots]
    lines = [HEADINGS, *sorted(rows, key=lambda row: row[1])]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    text = "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return text if rows else "There is no remote backup."


def _row(one: Snapshot, is_latest: bool) -> tuple[str, ...]:
    return (
        one.backup,
        f"{one.taken_at:%Y-%m-%d %H:%M:%S}",
        "control" if one.database == DEFAULT else one.database,
        str(one.workspaces),
        size(one.size),
        one.host,
        one.installation[: history.ID_LENGTH],
        "latest" if is_latest else "",
    )


def choose(sources: dict[str, Source], ids: Collection[str], installation: str = "") -> dict[str, Snapshot]:
    """For each database the backup that was named, or else the latest. The control database is first."""
    listed = [one for name, source in sources.items() for one in history.of(source.snapshots, name)]
    for unknown in sorted(set(ids) - {one.backup for one in listed}):
        raise CannotRun(
            f"There is no remote backup {unknown}; `teamlore restore --list` shows those there are."
        )
    chosen: dict[str, Snapshot] = {}
    for name in sorted(sources, key=lambda name: name != DEFAULT):
        snapshots = history.of(listed, name, installation)
        if candidates := _candidates(snapshots, ids, chosen.get(DEFAULT)):
            if len(candidates) > 1:
                raise CannotRun(
                    f"{table({name: sources[name]}, installation)}\n\nMore than one of these could be meant "
                    f"for {databases.title(name)}: {', '.join(one.backup for one in candidates)}. Different "
                    "installations, or copies of one, have sent backups there; name one after --remote."
                )
            chosen[name], installation = candidates[0], candidates[0].installation
        elif name == DEFAULT:
            raise CannotRun(f"There is no backup in {sources[name].repository.place}; check the address.")
    return chosen


def _candidates(snapshots: list[Snapshot], ids: Collection[str], control: Snapshot | None) -> list[Snapshot]:
    if named := [one for one in snapshots if one.backup in ids]:
        return named
    if control and control.backup in ids:
        # Another node sent this region, at its own times. Whoever goes back wants nothing later.
        return history.latest([one for one in snapshots if one.taken_at <= control.taken_at]) or snapshots
    return history.latest(snapshots)


@contextlib.contextmanager
def downloaded(repository: Repository, snapshot: Snapshot) -> Iterator[archive.Reader]:
    """Into a nameless file, which not even a kill leaves behind."""
    with tempfile.TemporaryFile(dir=Home.from_environment().subfolder("run")) as file:
        repository.download(snapshot.id, snapshot.size, file)
        yield archive.Reader(f"{repository.place} (backup {snapshot.backup})", file)


def revocations_since(source: Source, control: Snapshot) -> list[replay.Entry]:
    journals = history.of(source.snapshots, JOURNAL, control.installation)
    if not (copies := [one for one in journals if one.journal == control.journal]):
        return []
    with tempfile.TemporaryFile() as file:
        source.repository.download(copies[-1].id, copies[-1].size, file)
        return replay.changes_in(file.read())


def require_regions(files: Sequence[archive.Reader], without: Collection[str]) -> None:
    """Says which setting is lacking, where a restore from files would ask for another file."""
    held = {name: file.manifest for file in files for name in file.manifest.databases}
    if DEFAULT not in held:
        return
    for name in sorted(set(held[DEFAULT].workspaces.values()) - {*held, *without}):
        variable, regions = records.remote_variable(name), held[DEFAULT].settings.get("TEAMLORE_REGIONS")
        check = f"check {variable}" if name in settings.BACKUP_REMOTES else f"set {variable}"
        also = "" if name in settings.REGIONS else f" and TEAMLORE_REGIONS={regions or name}"
        raise CannotRun(
            f"No remote backup of {databases.title(name)} was found, and workspaces live there; "
            f"{check}{also}, or add a FILE that holds it, or go on with --without {name}."
        )


def check(name: str) -> tuple[RemoteAttempt, str]:
    """Restores the last backup that was sent into a scratch database. Returns what it held, too."""
    attempt, held = sending.begin(RemoteAttempt.Kind.CHECK, name), ""
    with sending.noting_failure(attempt):
        repository = sending.repository(name)
        with downloaded(repository, _last_sent(name, repository)) as reader:
            held = trial.run(reader)
        attempt.finish()
    return attempt, held


def _last_sent(name: str, repository: Repository) -> Snapshot:
    sent = RemoteAttempt.objects.filter(kind=RemoteAttempt.Kind.BACKUP, database=name).good()
    if not (last := sent.filter(place=repository.place.address).order_by("at").last()):
        raise CannotRun(f"No backup has gone to {repository.place} yet; run `teamlore backup --remote`.")
    for snapshot in history.of(history.read(repository), name, str(Origin.objects.get().pk)):
        if snapshot.backup == last.backup:
            return snapshot
    raise CannotRun(
        f"The last backup is no longer in {repository.place}; "
        "find out what deleted it, and run `teamlore backup --remote`."
    )

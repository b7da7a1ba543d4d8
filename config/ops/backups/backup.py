"""Writes a backup."""

import contextlib
import os
import tempfile
import uuid
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import DatabaseError
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from config import regions, settings_file
from config.home import Home
from config.models import is_the_known_one
from config.ops.backups import archive, pg_dump, records
from config.ops.backups.archive import SECRET_KEY, SETTINGS, Manifest, member_for
from config.ops.backups.pg_dump import Failed, Moment
from config.ops.services.console import cause
from config.ops.upgrades import databases
from config.regions import DEFAULT
from config.version import version

ENCODER_SETTINGS = ("", "_POOLING", "_QUERY_PREFIX", "_TEXT_PREFIX")
WRONG_KEY = (
    "This is not the secret key that the database was set up with, so the backup could not be read; "
    "use the server's TEAMLORE_SECRET_KEY and TEAMLORE_HOME."
)


def _destination(path: Path, installation: str, lacking: set[str]) -> Path:
    """Another file, if this one holds a region that the new backup lacks."""
    found = archive.manifest_of(path)
    if found and found.installation != installation:
        # As when cron goes on after a lost data folder has been made anew.
        raise Failed(DEFAULT, f"{path} is a backup of another installation; rename it, or name another file.")
    if not (found and lacking & found.databases.keys()):
        return path
    endings = (f"-{number}" if number > 1 else "" for number in count(1))
    others = (path.with_stem(f"{path.stem}-incomplete{ending}") for ending in endings)
    return next(other for other in others if _is_free(other, installation, lacking))


def _is_free(path: Path, installation: str, lacking: set[str]) -> bool:
    if found := archive.manifest_of(path):
        return found.installation == installation and not lacking & found.databases.keys()
    return not path.exists()


@dataclass(frozen=True)
class Made:
    taken_at: datetime
    files: dict[str, Path]
    failed: dict[str, str]
    workspaces_by_region: Counter[str]

    def record(self) -> None:
        records.record(self.taken_at, self.files, self.failed)

    def describe(self) -> list[str]:
        return [
            f"{path} ({size(path.stat().st_size)}) holds {databases.titles(names)}."
            for path, names in _by_file(self.files).items()
        ]


def make(files: Mapping[str, Path], reason: str, *, needed: Collection[str] = ()) -> Made:
    """Writes each database to its file. A region that fails is left out, and the rest begun afresh.

    Nothing is written once all of `needed` have failed. Without the control database, which
    is then named in `failed`, nothing is either.
    """
    if not has_the_right_key():
        return Made(timezone.now(), {}, {DEFAULT: WRONG_KEY}, Counter())
    pg_dump.ensure()
    left = dict(files)
    failed: dict[str, str] = {}
    while True:
        try:
            with pg_dump.held(list(left)) as moment:
                lacking = {*failed, *moment.workspaces.values()} - left.keys()
                placed = {
                    name: _destination(path, moment.installation, lacking) for name, path in left.items()
                }
                _write(placed, moment, reason)
                return Made(moment.at, placed, failed, Counter(moment.workspaces.values()))
        except Failed as failure:
            failed[failure.database] = str(failure)
            left.pop(failure.database, None)
            if failure.database == DEFAULT or not left or (needed and failed.keys() >= set(needed)):
                return Made(timezone.now(), {}, failed, Counter())


@dataclass
class Parts:
    files: dict[str, IO[bytes]] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    moment: Moment | None = None


@contextlib.contextmanager
def in_parts(names: list[str], backup_id: str, reason: str) -> Iterator[Parts]:
    """A backup to be encrypted. Each database gets a nameless file, which no kill leaves behind."""
    parts, extras = Parts(), {}
    with contextlib.suppress(OSError):
        extras[SETTINGS] = settings_file.path().read_bytes()
    while left := [name for name in names if name not in parts.failed]:
        with contextlib.ExitStack() as stack:
            try:
                folder = Home.from_environment().subfolder("run")
                with pg_dump.held(left) as parts.moment:
                    for name in left:
                        with _writing_to(folder, [name]):
                            parts.files[name] = stack.enter_context(tempfile.TemporaryFile(dir=folder))
                            _fill(parts.files[name], [name], parts.moment, backup_id, reason, extras)
            except Failed as failure:
                # No region is backed up without the control database.
                blamed = left if failure.database == DEFAULT else [failure.database]
                parts.failed |= dict.fromkeys(blamed, str(failure))
                continue
            yield parts
            return
    yield parts


def size(count: int) -> str:
    return str(filesizeformat(count)).replace("\xa0", " ")


def _write(files: dict[str, Path], moment: Moment, reason: str) -> None:
    backup_id, finished = str(uuid.uuid4()), []
    with contextlib.ExitStack() as stack:
        for path, names in _by_file(files).items():
            stack.enter_context(_writing_to(path, names))
            draft = stack.enter_context(archive.drafting(path))
            _fill(draft.file, names, moment, backup_id, reason, {})
            finished.append((draft, names))
        # No file replaces an earlier one until all are whole.
        for draft, names in finished:
            with _writing_to(draft.target, names):
                draft.publish()


def _fill(
    file: IO[bytes], names: list[str], moment: Moment, backup_id: str, reason: str, extras: dict[str, bytes]
) -> None:
    """`extras` go along with the control database."""
    rows, sizes = {}, {}
    with archive.writing(file) as writer:
        for name in names:
            rows[name], sizes[name] = _add(writer, name, moment)
        for member in extras if DEFAULT in names else ():
            writer.add(member, [extras[member]])
        writer.finish(replace(_manifest(backup_id, names, moment, reason), rows=rows, sizes=sizes))
    file.flush()


def _add(writer: archive.Writer, name: str, moment: Moment) -> tuple[dict[str, int], int]:
    """Returns the rows in each table, counted in the dump's own snapshot, and the database's size."""
    snapshot = moment.snapshots[name]
    with pg_dump.blaming(name), contextlib.closing(pg_dump.dump(name, snapshot.id)) as pieces:
        writer.add(member_for(name), pieces)
        rows = pg_dump.count_rows(snapshot.connection)
        [(size,)] = snapshot.connection.execute("SELECT pg_database_size(current_database())").fetchall()
    # An open snapshot keeps the server from clearing away old rows.
    snapshot.connection.close()
    if name == DEFAULT:
        writer.add(SECRET_KEY, [os.fsencode(settings.SECRET_KEY)])
    return rows, size


@contextlib.contextmanager
def _writing_to(path: Path, names: list[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        blamed = DEFAULT if DEFAULT in names else names[0]
        raise Failed(blamed, f"{path} cannot be written ({error.strerror or cause(error)}).") from error


def has_the_right_key() -> bool:
    """A shell that lacks the server's TEAMLORE_SECRET_KEY makes up another."""
    try:
        return is_the_known_one()
    except DatabaseError:
        return True  # If the database is down, the dump says so.


def _manifest(backup_id: str, names: list[str], moment: Moment, reason: str) -> Manifest:
    variables = ["TEAMLORE_REGIONS", *(f"TEAMLORE_ENCODER{end}" for end in ENCODER_SETTINGS)]
    for region in settings.REGIONS:
        variables += [regions.variable(region, "LABEL"), regions.variable(region, "OUTSIDE_ENCODER")]
    return Manifest(
        id=backup_id,
        installation=moment.installation,
        taken_at=moment.at,
        reason=reason,
        teamlore=version(),
        databases={name: moment.snapshots[name].applied for name in names},
        workspaces=moment.workspaces,
        settings={name: os.environ[name] for name in variables if os.environ.get(name)},
        sha256={},
        revocations=str(settings.REVOCATIONS_FILE or ""),
    )


def _by_file(files: Mapping[str, Path]) -> dict[Path, list[str]]:
    return {path: [name for name in files if files[name] == path] for path in files.values()}

"""Writes a backup."""

import contextlib
import os
import uuid
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from config import regions
from config.models import is_the_known_one
from config.ops.backups import archive, pg_dump, records
from config.ops.backups.archive import SECRET_KEY, Manifest, member_for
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
    if not _has_the_right_key():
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


def size(count: int) -> str:
    return str(filesizeformat(count)).replace("\xa0", " ")


def _write(files: dict[str, Path], moment: Moment, reason: str) -> None:
    backup_id, finished = str(uuid.uuid4()), []
    with contextlib.ExitStack() as stack:
        for path, names in _by_file(files).items():
            stack.enter_context(_writing_to(path, names))
            draft = stack.enter_context(archive.drafting(path))
            with archive.writing(draft.file) as writer:
                for name in names:
                    _add(writer, name, moment)
                writer.finish(_manifest(backup_id, names, moment, reason))
            finished.append((draft, names))
        # No file replaces an earlier one until all are whole.
        for draft, names in finished:
            with _writing_to(draft.target, names):
                draft.publish()


def _add(writer: archive.Writer, name: str, moment: Moment) -> None:
    snapshot = moment.snapshots[name]
    with pg_dump.blaming(name), contextlib.closing(pg_dump.dump(name, snapshot.id)) as pieces:
        writer.add(member_for(name), pieces)
    # An open snapshot keeps the server from clearing away old rows.
    snapshot.connection.close()
    if name == DEFAULT:
        writer.add(SECRET_KEY, [os.fsencode(settings.SECRET_KEY)])


@contextlib.contextmanager
def _writing_to(path: Path, names: list[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        blamed = DEFAULT if DEFAULT in names else names[0]
        raise Failed(blamed, f"{path} cannot be written ({error.strerror or cause(error)}).") from error


def _has_the_right_key() -> bool:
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

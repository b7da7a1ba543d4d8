"""A backup's file: a ZIP, so that standard tools can open it and a missing end shows at once."""

import contextlib
import fcntl
import hashlib
import json
import os
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from config.ops.services import data_folder
from config.ops.services.console import CannotRun, cause
from config.regions import DEFAULT, NAME

FORMAT = "teamlore-backup"
VERSION = 1
SECRET_KEY = "secret-key"
# Only in a backup that is encrypted.
SETTINGS = "settings.env"

MANIFEST = "manifest.json"
LONGEST_MANIFEST = 64 * 2**20
PIECE = 2**20
# What zipfile raises depends on which byte is wrong.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)

PREFIX, SUFFIX = ".teamlore-backup-", ".partial"
# A draft is not locked in its first instant.
YOUNG_SECONDS = 60


class NotABackup(ValueError):
    pass


class NewerFormat(ValueError):
    pass


@dataclass(frozen=True)
class Manifest:
    """What a backup says about itself. Every later version must go on reading each format."""

    # The files of one backup share it.
    id: str
    installation: str
    taken_at: datetime
    reason: str
    teamlore: str
    # The migrations that had been applied to each database in this file.
    databases: dict[str, list[str]]
    # The region of every workspace, by its id.
    workspaces: dict[str, str]
    # What the environment said about regions and the encoder; none of it is secret.
    settings: dict[str, str]
    sha256: dict[str, str]
    # Where the server lists what it revokes and erases.
    revocations: str = ""
    # For each database, the rows in each table and its size in bytes. A check compares a restore with them.
    rows: dict[str, dict[str, int]] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)

    def encode(self) -> bytes:
        fields = asdict(self) | {"taken_at": self.taken_at.isoformat()}
        return json.dumps({"format": FORMAT, "version": VERSION, **fields}, indent=2).encode()

    @classmethod
    def decode(cls, text: bytes) -> "Manifest":
        """Raises `ValueError`. Unknown fields are passed over, so that adding one needs no new version."""
        found = json.loads(text)
        if not isinstance(found, dict) or found.get("format") != FORMAT:
            raise NotABackup
        if _field(found, "version", int) > VERSION:
            raise NewerFormat
        manifest = cls(
            **{name: _field(found, name, str) for name in ("id", "installation", "reason", "teamlore")},
            **{name: _mapping(found, name, str) for name in ("workspaces", "settings", "sha256")},
            taken_at=datetime.fromisoformat(_field(found, "taken_at", str)),
            databases=_mapping(found, "databases", list),
            revocations=str(found.get("revocations", "")),
            rows=_mapping(found, "rows", dict) if "rows" in found else {},
            sizes=_mapping(found, "sizes", int) if "sizes" in found else {},
        )
        manifest._check()
        return manifest

    def _check(self) -> None:
        members = {member_for(name) for name in self.databases}
        if DEFAULT in self.databases:
            members.add(SECRET_KEY)
        is_sound = (
            self.taken_at.tzinfo
            and self.databases
            and members <= self.sha256.keys()
            and all(NAME.fullmatch(name) for name in self.databases)
            and all(isinstance(one, str) for applied in self.databases.values() for one in applied)
        )
        if not is_sound:
            raise ValueError("its manifest does not add up")


def member_for(database: str) -> str:
    return "control.dump" if database == DEFAULT else f"region-{database}.dump"


def _field(found: dict[str, Any], name: str, kind: type) -> Any:
    if not isinstance(found.get(name), kind):
        raise ValueError(f"its manifest lacks {name}")
    return found[name]


def _mapping(found: dict[str, Any], name: str, kind: type) -> Any:
    mapping = _field(found, name, dict)
    return {key: _field(mapping, key, kind) for key in mapping}


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._sha256: dict[str, str] = {}

    def add(self, name: str, pieces: Iterable[bytes]) -> None:
        entry, digest = zipfile.ZipInfo(name, time.gmtime()[:6]), hashlib.sha256()
        entry.external_attr = 0o600 << 16
        with self._archive.open(entry, "w", force_zip64=True) as member:
            for piece in pieces:
                member.write(piece)
                digest.update(piece)
        self._sha256[name] = digest.hexdigest()

    def finish(self, manifest: Manifest) -> None:
        self.add(MANIFEST, [replace(manifest, sha256=dict(self._sha256)).encode()])
        self._archive.close()


@contextlib.contextmanager
def writing(file: IO[bytes]) -> Iterator[Writer]:
    # The dumps are compressed already.
    with zipfile.ZipFile(file, "w", zipfile.ZIP_STORED) as archive:
        yield Writer(archive)


class Reader:
    def __init__(self, path: Path | str, file: IO[bytes]) -> None:
        # Or, for one that was downloaded, words that say from where.
        self.path = path
        with self._explaining():
            if file.read(2) != b"PK":
                raise NotABackup
            self._archive = zipfile.ZipFile(file)
            if MANIFEST not in self._archive.namelist():
                raise NotABackup
            with self._archive.open(MANIFEST) as member:
                self.manifest = Manifest.decode(member.read(LONGEST_MANIFEST))

    def verify(self) -> None:
        for name, expected in self.manifest.sha256.items():
            digest = hashlib.sha256()
            for piece in self.pieces(name):
                digest.update(piece)
            if digest.hexdigest() != expected:
                raise self._damaged(f"the checksum of {name} is wrong")

    def pieces(self, name: str) -> Iterator[bytes]:
        with self._explaining(), self._archive.open(name) as member:
            while piece := member.read(PIECE):
                yield piece

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except NotABackup:
            raise CannotRun(f"{self.path} is not a Teamlore backup.") from None
        except NewerFormat:
            raise newer(self.path) from None
        except DAMAGE as error:
            raise self._damaged(cause(error)) from error

    def _damaged(self, why: str) -> CannotRun:
        return CannotRun(
            f"{self.path} is damaged or cut short ({why}); use another copy or an earlier backup."
        )


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Reader]:
    if path.exists() and not path.is_file():
        raise CannotRun(f"{path} is not a file.")
    try:
        file = path.open("rb")
    except OSError as error:
        raise CannotRun(f"{path} cannot be read ({error.strerror}).") from error
    with file:
        yield Reader(path, file)


def manifest_of(path: Path) -> Manifest | None:
    """None for anything but a backup that this version can read."""
    with contextlib.suppress(CannotRun), reading(path) as reader:
        return reader.manifest
    return None


def newer(path: Path | str) -> CannotRun:
    return CannotRun(f"{path} was made by a newer Teamlore; restore it with that version or a later one.")


@dataclass(frozen=True)
class Draft:
    file: IO[bytes]
    path: Path
    target: Path

    def publish(self) -> None:
        self.file.flush()
        os.fsync(self.file.fileno())
        self.path.replace(self.target)
        # Some network file systems cannot sync a folder.
        with contextlib.suppress(OSError), data_folder.opened(self.target.parent) as folder:
            os.fsync(folder)


@contextlib.contextmanager
def drafting(target: Path) -> Iterator[Draft]:
    _remove_abandoned(target.parent)
    descriptor, name = tempfile.mkstemp(SUFFIX, PREFIX, target.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield Draft(file, Path(name), target)
    finally:
        Path(name).unlink(missing_ok=True)


def _remove_abandoned(folder: Path) -> None:
    """A backup that was killed leaves its draft, but not its lock."""
    for path in folder.glob(f"{PREFIX}*{SUFFIX}"):
        with contextlib.suppress(OSError):
            if path.is_file() and path.stat().st_mtime < time.time() - YOUNG_SECONDS:
                with path.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    path.unlink()

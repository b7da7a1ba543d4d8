"""A backup's file: a ZIP, so that standard tools can open it and a missing end shows at once."""

import contextlib
import hashlib
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

from config.backups.manifest import Foreign, Manifest, Newer
from config.services.console import CannotRun, cause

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
    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path = path
        with self._explaining():
            if file.read(2) != b"PK":
                raise Foreign
            self._archive = zipfile.ZipFile(file)
            if MANIFEST not in self._archive.namelist():
                raise Foreign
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
        except Foreign:
            raise CannotRun(f"{self.path} is not a Teamlore backup.") from None
        except Newer:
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


def newer(path: Path) -> CannotRun:
    return CannotRun(f"{path} was made by a newer Teamlore; restore it with that version or a later one.")

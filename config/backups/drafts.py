"""A file that appears whole and private, or not at all."""

import contextlib
import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from config.services import claim

PREFIX, SUFFIX = ".teamlore-backup-", ".partial"
# A draft is not locked in its first instant.
YOUNG_SECONDS = 60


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
        with contextlib.suppress(OSError), claim.opened(self.target.parent) as folder:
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

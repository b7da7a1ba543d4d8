"""File locks, which the kernel releases when their last holder ends, however it ends.

A child inherits a lock and hands it on to all that it forks. A free lock therefore proves that
none of them is left, which a recorded process id cannot: ids are reused, and zombies keep theirs.
"""

import contextlib
import fcntl
import os
import stat
import sys
import time
from pathlib import Path
from typing import BinaryIO

import psutil

from config.services.account import Account
from config.services.console import CannotRun

PATIENCE_SECONDS = 20


def acquire(path: Path) -> BinaryIO | None:
    """The locked file, or None if another holds it. Closing the file gives up this process's hold."""
    file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


def seize(path: Path) -> BinaryIO:
    """Acquires a child's lock, ending whatever its last run left behind."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (file := acquire(path)):
        if time.monotonic() > deadline:
            raise CannotRun(f"A process from an earlier start still holds {path}; end it and start again.")
        _kill_holders(path.resolve())
        time.sleep(0.05)
    return file


def _kill_holders(path: Path) -> None:
    holders = _holders(path)
    if not holders and os.geteuid() == 0:
        with Account.for_services().acting():
            holders = _holders(path)
    for process in holders:
        with contextlib.suppress(psutil.Error):
            process.kill()


def _holders(path: Path) -> list[psutil.Process]:
    return [process for process in psutil.process_iter() if _holds(process, path)]


def _holds(process: psutil.Process, path: Path) -> bool:
    with contextlib.suppress(OSError, psutil.Error):
        if sys.platform != "linux":
            return any(file.path == str(path) for file in process.open_files())
        # psutil would look at the file itself, which the servers' account cannot reach.
        return any(_writes_to(link, path) for link in Path(f"/proc/{process.pid}/fd").iterdir())
    return False


def _writes_to(link: Path, path: Path) -> bool:
    """A mere reader, such as a backup, is no child of ours."""
    try:
        return link.readlink() == path and bool(link.lstat().st_mode & stat.S_IWUSR)
    except FileNotFoundError:
        return False

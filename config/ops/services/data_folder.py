"""Makes one supervisor the only user of a data folder and of its sockets."""

import contextlib
import fcntl
import os
import shutil
import socket
import stat
from collections.abc import Iterator
from pathlib import Path

from config.home import Home
from config.ops.services import processes
from config.ops.services.account import Account
from config.ops.services.console import CannotRun


@contextlib.contextmanager
def data_folder(home: Home) -> Iterator[None]:
    try:
        lock = processes.acquire(home.subfolder("run") / "supervisor")
    except OSError as error:
        raise unusable(home, error) from error
    if not lock:
        raise _already_running(home)
    with lock:
        processes.end_leftovers(home)
        yield


@contextlib.contextmanager
def socket_folder(home: Home) -> Iterator[None]:
    """The servers ask for no password: only who may enter this folder can reach them."""
    account = Account.for_services()
    with contextlib.suppress(FileExistsError):
        home.sockets.mkdir(mode=0o700)
    check_socket_folder(home)
    with opened(home.sockets) as folder:
        try:
            # The lock also keeps systemd's periodic cleaning of /tmp away.
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _already_running(home) from None
        os.fchmod(folder, 0o700)
        os.fchown(folder, account.uid, account.gid)
        try:
            yield
        finally:
            shutil.rmtree(home.sockets, ignore_errors=True)


def check_socket_folder(home: Home) -> None:
    """Anyone can make a folder in /tmp, and could pose as the database in it."""
    try:
        found = home.sockets.lstat()
    except FileNotFoundError:
        return
    owners = {os.geteuid(), Account.for_services().uid}
    with contextlib.suppress(OSError):
        owners.add(home.path.stat().st_uid)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid not in owners:
        raise CannotRun(
            f"{home.sockets} is not a folder of this user's, so Teamlore will not trust the sockets in it; "
            "run as the user who started Teamlore, or remove it."
        )


def is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


@contextlib.contextmanager
def opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def unusable(home: Home, error: OSError) -> CannotRun:
    return CannotRun(
        f"The data folder {home.path} cannot be used ({error.strerror}); set TEAMLORE_HOME to another."
    )


def _already_running(home: Home) -> CannotRun:
    return CannotRun(
        f"Teamlore is already running on the data folder {home.path}; "
        "stop it first, or set TEAMLORE_HOME to another folder."
    )

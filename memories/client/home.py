"""What `lore` keeps on this machine, and the lock that its processes share."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from . import quick
from .errors import Failure

PRIVATE = 0o600


def settings_folder() -> Path:
    return Path(quick.settings_folder())


def folder() -> Path:
    return settings_folder() / "lore"


def load(file: Path) -> dict[str, Any]:
    """Nothing, if there is no such file."""
    try:
        found = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise Failure(f"{file} cannot be read ({error}). Fix or delete it.") from None
    if not isinstance(found, dict):
        raise Failure(f"{file} is not a JSON object. Fix or delete it.")
    return found


def save(file: Path, content: dict[str, Any]) -> None:
    replace(file, json.dumps(content, indent=2).encode() + b"\n", PRIVATE)


def replace(file: Path, content: bytes, mode: int) -> None:
    """In one step, so that neither a crash nor a reader meets half a file."""
    draft = file.with_name(f".{file.name}.{os.urandom(4).hex()}")
    try:
        file.parent.mkdir(0o700 if mode == PRIVATE else 0o777, parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as output:
                output.write(content)
                output.flush()
                os.fsync(output.fileno())
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Failure(f"{file} cannot be written: {error.strerror}.") from None


@contextmanager
def lock(file: Path) -> Iterator[bool]:
    """False while another has it. Where there can be no lock, as on some network disks, all go ahead.

    It also holds between threads, and the system frees it however its holder ends.
    """
    with ExitStack() as stack:
        is_ours = True
        with suppress(OSError):
            is_ours = _take(stack.enter_context(file.open("ab")).fileno())
        yield is_ours


def _take(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True

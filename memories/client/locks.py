"""Taking turns among processes and threads. The system frees a lock however its holder ends."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def turn(file: Path) -> Iterator[bool]:
    """False while another has it. Where there can be no lock, as on some network disks, all go ahead."""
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

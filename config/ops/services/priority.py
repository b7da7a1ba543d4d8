"""Lets hooks and searches have the processor before bulk work."""

import contextlib
import os
from pathlib import Path

# Beside a busy process, one of this niceness gets a tenth of the core: it yields, and is not starved.
NICENESS = 10


def give_way() -> None:
    """Call it before the process starts threads, which inherit it."""
    os.nice(NICENESS)
    # On many systems Linux shares the processor among sessions first, and heeds niceness only within one.
    with contextlib.suppress(OSError):
        if os.getsid(0) != os.getpid():
            os.setsid()
        Path("/proc/self/autogroup").write_text(str(NICENESS))

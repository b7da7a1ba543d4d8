"""Brings back a child that has died."""

import contextlib
import logging
import shutil
import time

from config.monitoring import choices, lines
from config.services.child import Child
from config.services.console import CannotRun, cause, say

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 30
# A child that has lived this long is not failing over and over.
STEADY_SECONDS = 60
# Less than one file of PostgreSQL's write-ahead log.
FULL_BYTES = 16 * 2**20


class Restarter:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._started_at = time.monotonic()
        self._delay = 0.0
        self._due_at: float | None = None

    def tend(self) -> None:
        try:
            if self._due_at is not None:
                self._start_if_due(self._due_at)
            elif (code := self._child.exit_code()) is not None:
                self._child.stop()
                self._schedule(_ending(code))
        except (CannotRun, OSError) as error:
            self._schedule(f"could not start ({cause(error)})")

    def _start_if_due(self, due_at: float) -> None:
        if time.monotonic() >= due_at:
            self._started_at, self._due_at = time.monotonic(), None
            self._child.start()

    def _schedule(self, what_happened: str) -> None:
        if time.monotonic() - self._started_at > STEADY_SECONDS:
            self._delay = 0
        self._delay = min(max(self._delay * 2, FIRST_DELAY_SECONDS), LONGEST_DELAY_SECONDS)
        self._due_at = time.monotonic() + self._delay
        title = self._child.title[0].upper() + self._child.title[1:]
        _report(f"{title} {what_happened}{_hint(self._child)}; starting it again in {self._delay:g} s.")


def _hint(child: Child) -> str:
    # Its log would have no room to say so.
    with contextlib.suppress(OSError):
        if shutil.disk_usage(child.home.path).free < FULL_BYTES:
            return f" (the disk of {child.home.path} is full)"
    return f" (see {child.log})" if child.logs_to_file else ""


def _report(text: str) -> None:
    record = logging.LogRecord(__name__, logging.WARNING, __file__, 0, text, None, None)
    say(lines.Json().format(record) if choices.log_format() == "json" else text)


def _ending(code: int) -> str:
    return f"was ended by signal {-code}" if code < 0 else f"ended with status {code}"

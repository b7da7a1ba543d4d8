"""Brings back a child that has died."""

import time

from config.services.child import Child
from config.services.console import CannotRun, cause, say

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 30
# A child that has lived this long is not failing over and over.
STEADY_SECONDS = 60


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
        log = f" (see {self._child.log})" if self._child.logs_to_file else ""
        say(f"{title} {what_happened}{log}; starting it again in {self._delay:g} s.")


def _ending(code: int) -> str:
    return f"was ended by signal {-code}" if code < 0 else f"ended with status {code}"

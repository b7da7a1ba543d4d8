"""`workspaces` imports no other app, so `config` hands it what it must do to content."""

from collections.abc import Callable

# Each erases all that an app holds for the workspace in scope, and can be run again.
erasers: list[Callable[[], None]] = []
# Each counts what an app holds, for the workspace in scope, against its limit on memories.
counters: list[Callable[[], int]] = []

"""`workspaces` imports no other app, so `config` hands it what it must do to content."""

from collections.abc import Callable

# Each builds and drops the indexes of the workspace in scope, to suit its rows. It can be run again.
indexers: list[Callable[[], None]] = []
# Each counts what an app holds, for the workspace in scope, against its limit on memories.
counters: list[Callable[[], int]] = []

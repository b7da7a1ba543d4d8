"""Building a graph can keep PostgreSQL busy for minutes. The worker, which only waits, goes on meanwhile."""

import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context

from django.db import connections

from workspaces import scope
from workspaces.errors import Unavailable
from workspaces.regions.outages import DatabaseAway

_busy = threading.Lock()


def run(step: Callable[[], object], *, wait: float) -> None:
    """In the same scope, on a connection of its own. While one step runs, others wait for a sweep."""
    if scope.database().in_atomic_block:
        step()  # No other connection would see this transaction's rows.
    elif _busy.acquire(blocking=False):
        thread = threading.Thread(target=copy_context().run, args=[_see_through, step], daemon=True)
        thread.start()
        thread.join(wait)


def _see_through(step: Callable[[], object]) -> None:
    try:
        with suppress(Unavailable, DatabaseAway):
            step()
    finally:
        _busy.release()
        connections.close_all()

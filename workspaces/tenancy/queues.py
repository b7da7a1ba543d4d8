"""A task goes to a worker that has the databases it needs. The settings import this."""

from collections.abc import Collection
from itertools import combinations

EVERYONES = "celery"
# In Valkey the lowest number goes first, and a task has 0 unless it is given another.
BACKLOG_PRIORITY = 9


def queue_for(*regions: str) -> str:
    # Every worker has the control database, and so the region that lies in it.
    needed = sorted(set(regions) - {"default"})
    return f"regions.{'.'.join(needed)}" if needed else EVERYONES


def served_with(regions: Collection[str]) -> list[str]:
    """A move needs two regions at once."""
    groups = (group for size in range(3) for group in combinations(regions, size))
    return list(dict.fromkeys(queue_for(*group) for group in groups))


def lists_of(queue: str) -> list[str]:
    """Kombu keeps one in Valkey for each priority."""
    return [queue, f"{queue}\x06\x16{BACKLOG_PRIORITY}"]

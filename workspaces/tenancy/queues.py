"""A task goes to a worker that has the databases it needs. The settings import this."""

from collections.abc import Collection
from itertools import combinations

EVERYONES = "celery"


def queue_for(*regions: str) -> str:
    # Every worker has the control database, and so the region that lies in it.
    needed = sorted(set(regions) - {"default"})
    return f"regions.{'.'.join(needed)}" if needed else EVERYONES


def served_with(regions: Collection[str]) -> list[str]:
    """A move needs two regions at once."""
    groups = (group for size in range(3) for group in combinations(regions, size))
    return list(dict.fromkeys(queue_for(*group) for group in groups))

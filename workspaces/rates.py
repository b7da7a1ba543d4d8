"""Limits on how often something happens, counted in the cache."""

import time

from django.core.cache import cache

from workspaces.errors import Throttled


def count(name: str, limit: int, complaint: str) -> None:
    """Refuses once `name` is over its limit for this minute. The complaint may mention `{limit}`."""
    minute, second = divmod(int(time.time()), 60)
    counter = f"{name}:{minute}"
    cache.add(counter, 0, timeout=120)
    try:
        total = cache.incr(counter) or 0
    except ValueError:
        # The cache was emptied between the two calls.
        return
    if total > limit:
        wait = 60 - second
        raise Throttled(f"{complaint.format(limit=limit)}. Try again in {wait} s.", wait=wait)

"""Limits on how often a caller may ask, and how much it may send."""

import time
from typing import Any

from django.core.cache import cache

from workspaces.errors import Refusal, Throttled

MEGABYTE = 2**20
USUAL_MEGABYTES = 1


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


class TooLarge(Refusal):
    status = 413

    def __init__(self, megabytes: int) -> None:
        super().__init__(f"The request is over the limit of {megabytes} MB.")


def megabytes_for(view: Any) -> int:
    """A view asks for more with `body_megabytes`."""
    return getattr(getattr(view, "cls", view), "body_megabytes", USUAL_MEGABYTES)

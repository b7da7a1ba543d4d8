"""Sums over every process of every node, kept in Valkey.

A process adds up in its own memory and hands that over a moment later, so no request waits for Valkey.
"""

import contextlib
import json
import os
import threading
from collections import defaultdict
from typing import Any

from django.conf import settings
from django_redis import get_redis_connection
from redis import RedisError

KEY = "teamlore:metrics"
HAND_OVER_SECONDS = 2

# A metric's name, then the values of its labels.
Series = tuple[str, ...]


def valkey() -> Any:
    """None if the broker is of another kind."""
    return get_redis_connection() if "redis" in settings.CACHES["default"]["BACKEND"] else None


class Tally:
    def __init__(self) -> None:
        self._begin()
        os.register_at_fork(after_in_child=self._begin)

    def _begin(self) -> None:
        self._lock = threading.Lock()
        self._pending: defaultdict[Series, float] = defaultdict(float)
        self._is_due = False

    def add(self, series: Series, amount: float = 1) -> None:
        with self._lock:
            self._pending[series] += amount
            was_due, self._is_due = self._is_due, True
        if not was_due:
            timer = threading.Timer(HAND_OVER_SECONDS, self._hand_over)
            timer.daemon = True
            timer.start()

    def totals(self) -> dict[Series, float]:
        """Nothing while Valkey is away, since a part of a sum would pass for a counter that was reset."""
        if valkey() is None:
            with self._lock:
                return dict(self._pending)
        self._hand_over()
        with contextlib.suppress(RedisError):
            return {tuple(json.loads(name)): float(total) for name, total in valkey().hgetall(KEY).items()}
        return {}

    def _hand_over(self) -> None:
        if valkey() is None:
            return
        with self._lock:
            batch, self._pending, self._is_due = self._pending, defaultdict(float), False
        transaction = valkey().pipeline()
        for series, amount in batch.items():
            transaction.hincrbyfloat(KEY, json.dumps(series), amount)
        try:
            transaction.execute()
        except RedisError:
            for series, amount in batch.items():
                self.add(series, amount)


tally = Tally()

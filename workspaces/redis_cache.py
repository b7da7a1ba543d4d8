"""The cache. It lives in the broker, but for what must hold without one, which is in the control database.

That is all that allauth keeps (its limits on signing in, and the one-time codes that were used), and the
other rate counters for as long as the broker is away. The scheduler uses this too, and loads no models.
"""

import json
from datetime import timedelta
from typing import Any

import redis
from django.core.cache.backends.base import DEFAULT_TIMEOUT
from django.db import connection
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django_redis.cache import RedisCache

from workspaces.tenancy import outages

# How allauth's keys begin. The second is for the ID tokens of a sign-in with Google.
ALWAYS_IN_DATABASE = ("allauth", "jwt:")
# Counters are named after their minute.
COUNTER_SECONDS = 120

GET = "SELECT value FROM workspaces_cacheentry WHERE key = %(key)s AND expires_at > %(now)s"
SET = """
    INSERT INTO workspaces_cacheentry AS entry (key, value, expires_at) VALUES (%(key)s, %(value)s, %(until)s)
    ON CONFLICT (key) DO UPDATE SET expires_at = excluded.expires_at, value ="""
ADD = f"{SET} excluded.value WHERE entry.expires_at <= %(now)s RETURNING 'true'"
COUNT = f"{SET} to_jsonb(entry.value::int + excluded.value::int) RETURNING value"
DELETE = "DELETE FROM workspaces_cacheentry WHERE key = %(key)s RETURNING 'true'"
# With each new entry, since no sweep runs while the broker is away.
PRUNE = """
    DELETE FROM workspaces_cacheentry WHERE key IN (
        SELECT key FROM workspaces_cacheentry WHERE expires_at <= %(now)s LIMIT 20 FOR UPDATE SKIP LOCKED
    )
"""


class Client(redis.Redis):
    """A broker that has kept one request waiting is left alone for a while."""

    def execute_command(self, *arguments: Any, **options: Any) -> Any:
        if not outages.may_try(outages.BROKER):
            raise redis.ConnectionError("It did not answer a moment ago.")
        try:
            answer = super().execute_command(*arguments, **options)
        except redis.TimeoutError:
            outages.note(outages.BROKER)
            raise
        outages.forget(outages.BROKER)
        return answer


class Cache(RedisCache):
    """While the broker is away, whatever would go to it answers None."""

    def get(self, key: str, default: Any = None, *arguments: Any, **options: Any) -> Any:
        if not key.startswith(ALWAYS_IN_DATABASE):
            return super().get(key, default, *arguments, **options)
        found = _run(GET, key)
        return default if found is None else found

    def set(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, **options: Any) -> Any:
        if not key.startswith(ALWAYS_IN_DATABASE):
            return super().set(key, value, timeout, **options)
        _run(PRUNE)
        return _run(f"{SET} excluded.value", key, value, timeout)

    def add(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, **options: Any) -> Any:
        if not key.startswith(ALWAYS_IN_DATABASE):
            return super().add(key, value, timeout, **options)
        return bool(_run(ADD, key, value, timeout))

    def delete(self, key: str, *arguments: Any, **options: Any) -> Any:
        if not key.startswith(ALWAYS_IN_DATABASE):
            return super().delete(key, *arguments, **options)
        return bool(_run(DELETE, key))

    def incr(self, key: str, delta: int = 1, *arguments: Any, **options: Any) -> int:
        if (total := super().incr(key, delta, *arguments, **options)) is not None:
            return int(total)
        if (total := _run(COUNT, key, delta, COUNTER_SECONDS)) == delta:
            _run(PRUNE)
        return int(total)


def _run(statement: str, key: str = "", value: Any = None, seconds: float = 0) -> Any:
    now = timezone.now()
    values: dict[str, Any] = {
        # A key names a person or a network address.
        "key": salted_hmac("cache", key, algorithm="sha256").hexdigest(),
        "value": json.dumps(value),
        "now": now,
        "until": now + timedelta(seconds=seconds),
    }
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        row = cursor.fetchone() if cursor.description else None
    return json.loads(row[0]) if row else None

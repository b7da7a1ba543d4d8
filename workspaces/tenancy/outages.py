"""Tells a database that is away from a query that is wrong, and stops waiting for it."""

import time

import psycopg
from django.core.cache import cache
from django.db import OperationalError

from workspaces.errors import Unavailable
from workspaces.tenancy import regions
from workspaces.tenancy.regions import RETRY_SECONDS, RegionAway

REST_SECONDS = 10
BROKER = "the broker"

# What has kept a request of this process waiting in vain. Without it, one silent region's requests would
# take up every thread, and stall the other regions.
_until: dict[str, float] = {}

# SQLSTATE: the connection failed, the server ran out of something, or it is stopping or starting.
OUTAGES = ("08", "53", "57P")


def may_try(name: str) -> bool:
    """After each rest one caller finds out for all."""
    if name not in _until:
        return True
    if time.monotonic() < _until.get(name, 0):
        return False
    note(name)
    return True


def note(name: str) -> None:
    _until[name] = time.monotonic() + REST_SECONDS


def forget(name: str) -> None:
    _until.pop(name, None)


def broker_answers() -> bool:
    """Asked through the cache, which waits for less time than Celery does, and remembers a silence."""
    return cache.has_key("broker") is not None


class DatabaseAway(OperationalError):
    """No `Refusal`, so that code which records a refusal as final lets it pass."""

    def __init__(self, alias: str, cause: psycopg.Error) -> None:
        super().__init__(*cause.args)
        self.alias = alias
        self.is_full = isinstance(cause, psycopg.errors.DiskFull)


def is_outage(error: BaseException | None) -> bool:
    # The client's own errors, such as a lost connection, have no code.
    return isinstance(error, psycopg.OperationalError) and (error.sqlstate or "08").startswith(OUTAGES)


def explain(error: BaseException) -> Unavailable | None:
    """What to tell the caller, or None if the error is of another kind."""
    if isinstance(error, Unavailable):
        return error
    if isinstance(error, psycopg.Error) and is_outage(error):
        # COPY goes round Django's wrapper.
        error = DatabaseAway("", error)
    if not isinstance(error, DatabaseAway):
        return None
    if error.is_full:
        message = "The database's disk is full. Tell whoever runs Teamlore, and try again."
        return Unavailable(message, wait=RETRY_SECONDS)
    for region in regions.here():
        if region.database == error.alias and not region.is_in_control:
            return RegionAway(region)
    return Unavailable(
        "Teamlore's database cannot be reached just now. Try again shortly.", wait=RETRY_SECONDS
    )

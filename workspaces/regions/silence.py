"""Remembers, in this process, what has kept a request waiting in vain.

Otherwise one silent region's requests would take up every thread, and stall the other regions.
"""

import time

REST_SECONDS = 10

_until: dict[str, float] = {}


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

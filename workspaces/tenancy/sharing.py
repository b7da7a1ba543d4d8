"""Keeps one workspace from taking all of a process's threads."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, TypeVar
from uuid import UUID

from django.core.signals import request_finished
from django.dispatch import receiver
from django.http import HttpRequest

from workspaces.errors import Throttled

View = TypeVar("View", bound=Callable[..., Any])

# Of a web process's eight threads. A node has one process for heavy requests.
HEAVY_AT_ONCE = 4
RETRY_SECONDS = 2
PATIENT_AT_ONCE = 3
# Threads share one interpreter, so more at once would finish no sooner, and only slow other workspaces.
QUICK_AT_ONCE = 2
# One that takes longer is waiting for something else.
QUICK_SECONDS = 0.75


@dataclass
class Place:
    workspace_id: UUID
    is_heavy: bool
    counts_until: float = math.inf


_changed = threading.Condition()
# In the order of arrival. By thread, since an export is still being written when its view has returned.
_places: dict[int, Place] = {}
_waiting = Counter[UUID]()


class Busy(Throttled):
    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason} Try again in {RETRY_SECONDS} s.", wait=RETRY_SECONDS)


def heavy(*methods: str) -> Callable[[View], View]:
    """Marks a page whose requests of these methods do bulk work. A REST route has `heavy_methods`."""

    def mark(view: View) -> View:
        vars(view)["heavy_methods"] = methods
        return view

    return mark


def heavy_methods(view: Any) -> Collection[str]:
    return getattr(getattr(view, "cls", view), "heavy_methods", ())


def admit(request: HttpRequest, workspace_id: UUID) -> None:
    """A quick request waits for its workspace's earlier ones. A heavy one is refused if they are too many."""
    is_heavy = request.method in heavy_methods(request.resolver_match and request.resolver_match.func)
    _leave()
    with _changed:
        place = Place(workspace_id, is_heavy)
        if is_heavy and _ahead_of(place) >= HEAVY_AT_ONCE:
            raise Busy(f"This workspace already has {HEAVY_AT_ONCE} bulk requests under way.")
        _places[threading.get_ident()] = place
        if not is_heavy:
            while _ahead_of(place) >= QUICK_AT_ONCE:
                _changed.wait(QUICK_SECONDS / 5)
            place.counts_until = time.monotonic() + QUICK_SECONDS


def step_aside() -> None:
    """Before a quick request waits for a lock or another server, so that those behind it need not."""
    with _changed:
        if (place := _places.get(threading.get_ident())) and not place.is_heavy:
            place.counts_until = 0
            _changed.notify_all()


def _ahead_of(place: Place) -> int:
    earlier = takewhile(lambda other: other is not place, _places.values())
    alike = (
        one for one in earlier if (one.workspace_id, one.is_heavy) == (place.workspace_id, place.is_heavy)
    )
    return sum(one.counts_until > time.monotonic() for one in alike)


@receiver(request_finished)
def _leave(**kwargs: Any) -> None:
    with _changed:
        if _places.pop(threading.get_ident(), None):
            _changed.notify_all()


@contextmanager
def waiting(workspace_id: UUID) -> Iterator[bool]:
    """Around a wait for the workspace's lock. Gives whether this thread may wait for as long as it takes."""
    step_aside()
    with _changed:
        _waiting[workspace_id] += 1
        place = _places.get(threading.get_ident())
        may_wait = place is None or place.is_heavy or _waiting[workspace_id] <= PATIENT_AT_ONCE
    try:
        yield may_wait
    finally:
        with _changed:
            _waiting.subtract([workspace_id])
            if not _waiting[workspace_id]:
                del _waiting[workspace_id]

"""Keeps one workspace from taking all of a process's threads."""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from uuid import UUID

from django.core.signals import request_finished
from django.dispatch import receiver
from django.http import HttpRequest

from workspaces.errors import Throttled

View = TypeVar("View", bound=Callable[..., Any])

# Each of a web process's eight threads. A node has one process for heavy requests.
HEAVY_AT_ONCE = 4
PATIENT_AT_ONCE = 3
RETRY_SECONDS = 2

_lock = threading.Lock()
# By thread, since an export is still being written when its view has returned.
_heavy: dict[int, UUID] = {}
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
    """A heavy request keeps one of its workspace's places until its answer has been sent."""
    if not (request.resolver_match and request.method in heavy_methods(request.resolver_match.func)):
        return
    _leave()
    with _lock:
        if list(_heavy.values()).count(workspace_id) >= HEAVY_AT_ONCE:
            raise Busy(f"This workspace already has {HEAVY_AT_ONCE} bulk requests under way.")
        _heavy[threading.get_ident()] = workspace_id


@receiver(request_finished)
def _leave(**kwargs: Any) -> None:
    with _lock:
        _heavy.pop(threading.get_ident(), None)


@contextmanager
def waiting(workspace_id: UUID) -> Iterator[bool]:
    """Around a wait for the workspace's lock. Gives whether this thread may wait for as long as it takes."""
    with _lock:
        _waiting[workspace_id] += 1
        may_wait = _waiting[workspace_id] <= PATIENT_AT_ONCE or threading.get_ident() in _heavy
    try:
        yield may_wait
    finally:
        with _lock:
            _waiting.subtract([workspace_id])
            if not _waiting[workspace_id]:
                del _waiting[workspace_id]

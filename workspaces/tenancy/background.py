"""Starting background work, and doing it for one workspace after another."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any
from uuid import uuid4

from django.core.cache import cache
from django.db import connections, transaction
from django.db.models import QuerySet
from kombu.exceptions import OperationalError

from workspaces.errors import Unavailable
from workspaces.models import Workspace
from workspaces.tenancy import regions, scope
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.outages import DatabaseAway, broker_answers
from workspaces.tenancy.queues import BACKLOG_PRIORITY, queue_for

logger = logging.getLogger(__name__)

# Seconds that one piece of a workspace's backlog may keep the worker.
TURN = 1
# Should a waiting task be lost, asking for it again works after this many seconds.
MERGE_SECONDS = 20
# So seldom that a workspace which writes without pause cannot starve the others' backlogs.
OVERTAKE_SECONDS = 5
# Beyond so many threads the worker waits longer for each, so that they do not pile up.
MOST_ASIDE, TURNS_WHEN_CROWDED = 4, 8

_aside: dict[str, threading.Thread] = {}


def after_commit(
    task: Any, *arguments: str, using: str = "default", merged: bool = False, regions: Sequence[str] = ()
) -> None:
    """Asks the worker to run the task. With the broker away nothing fails, since a sweep redoes it.

    A `merged` task works off a backlog, and calls `started`. It goes behind all other tasks, and while one
    waits no second is queued, so workspaces take turns. `regions` are those whose databases it needs.
    """
    publish = _publish_merged if merged else _publish
    transaction.on_commit(partial(publish, task, arguments, queue_for(*regions)), using=using)


def in_region(task: Any, *, overtaking: Any = None) -> None:
    """Asks for a turn at the backlog of the workspace in scope, whose id is the task's argument.

    The task `overtaking` is sent in its place and ahead of all backlogs, unless that was done a moment ago.
    """
    arguments, queue = [str(scope.workspace_id())], queue_for(scope.region().name)

    def publish() -> None:
        if overtaking and cache.add(_slot(overtaking, *arguments), True, OVERTAKE_SECONDS):
            _publish(overtaking, arguments, queue)
        else:
            _publish_merged(task, arguments, queue)

    transaction.on_commit(publish, using=scope.database().alias)


def _publish_merged(task: Any, arguments: Sequence[str], queue: str) -> None:
    task_id = str(uuid4())
    if cache.add(_slot(task, *arguments), task_id, MERGE_SECONDS) is not False:
        _publish(task, arguments, queue, task_id=task_id, priority=BACKLOG_PRIORITY)


def _publish(task: Any, arguments: Sequence[str], queue: str, **options: Any) -> None:
    with suppress(OperationalError):
        if broker_answers():
            task.apply_async(arguments, queue=queue, **options)
            return
    logger.warning("The broker is away; background work waits for the next sweep.")


def started(task: Any, *arguments: str) -> None:
    # One that waited for long may have been asked for again, and the two must not both go on taking turns.
    if task.request.id in (None, cache.get(_slot(task, *arguments))):
        cache.delete(_slot(task, *arguments))


def _slot(task: Any, *arguments: str) -> str:
    return ":".join(["waiting", task.name, *arguments])


def aside(name: str, step: Callable[[], object], turns: float = 2) -> None:
    """For a step that cannot be cut short: once it has lasted so many turns, the worker goes on beside it.

    It has the same scope, and connections of its own. While one of that name runs, the next is left out.
    """
    if any(one.in_atomic_block for one in connections.all(initialized_only=True)):
        step()  # No other connection would see this transaction's rows.
        return
    if name in _aside:
        # It may be about to end, and have asked for this turn.
        _aside[name].join(turns * TURN / 4)
    for ended in [each for each, thread in _aside.items() if not thread.is_alive()]:
        del _aside[ended]
    if name not in _aside:
        _aside[name] = threading.Thread(target=copy_context().run, args=[_see_through, step], daemon=True)
        _aside[name].start()
        _aside[name].join(TURN * (turns if len(_aside) <= MOST_ASIDE else TURNS_WHEN_CROWDED))


def _see_through(step: Callable[[], object]) -> None:
    try:
        with suppress(Unavailable, DatabaseAway):
            step()
    except Exception:
        logger.exception("Background work failed.")
    finally:
        connections.close_all()


def workspaces_in(region: str = "") -> QuerySet[Workspace]:
    """Of that region, or of every region that this node has."""
    return Workspace.objects.filter(region__in=[region] if region else [one.name for one in regions.here()])


def in_each(workspaces: QuerySet[Workspace], *steps: Callable[[], object]) -> None:
    """No workspace holds up another.

    One that is being moved, or whose region is down, waits for the next sweep. Of other failures, the first
    is raised once all have had their turn, and the rest are logged.
    """
    failure = None
    for workspace in workspaces:
        try:
            with scope.enter(Actor.system(workspace)):
                for step in steps:
                    step()
        except (Unavailable, DatabaseAway):
            logger.info("Workspace %s is left for the next sweep.", workspace.pk)
        except Exception as error:
            if failure:
                logger.exception("The sweep also failed in workspace %s.", workspace.pk)
            failure = failure or error
    if failure:
        raise failure

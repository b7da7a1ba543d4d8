"""Starting background work, and doing it for one workspace after another."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from django.core.cache import cache
from django.db import transaction
from django.db.models import QuerySet
from kombu.exceptions import OperationalError

from workspaces.errors import Unavailable
from workspaces.models import Workspace
from workspaces.tenancy import regions, scope
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.outages import DatabaseAway
from workspaces.tenancy.queues import queue_for

logger = logging.getLogger(__name__)

# Should a waiting task be lost, asking for it again works after this many seconds.
MERGE_SECONDS = 20


def after_commit(
    task: Any, *arguments: str, using: str = "default", merged: bool = False, regions: Sequence[str] = ()
) -> None:
    """Asks the worker to run the task. With the broker away nothing fails, since a sweep redoes it.

    A `merged` task calls `started`. While one waits, no second is queued, so other work gets its turn.
    `regions` are those whose databases the task needs.
    """

    def publish() -> None:
        if merged and cache.add(_slot(task, *arguments), True, MERGE_SECONDS) is False:
            return
        try:
            task.apply_async(arguments, queue=queue_for(*regions))
        except OperationalError:
            logger.warning("The broker is away; background work waits for the next sweep.")

    transaction.on_commit(publish, using=using)


def in_region(task: Any, *arguments: str, merged: bool = False) -> None:
    """`after_commit` for the workspace in scope, whose id is the task's first argument."""
    using, regions = scope.database().alias, [scope.region().name]
    after_commit(task, str(scope.workspace_id()), *arguments, using=using, merged=merged, regions=regions)


def started(task: Any, *arguments: str) -> None:
    cache.delete(_slot(task, *arguments))


def _slot(task: Any, *arguments: str) -> str:
    return ":".join(["waiting", task.name, *arguments])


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

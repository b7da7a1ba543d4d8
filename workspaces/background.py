import logging
from collections.abc import Sequence
from typing import Any

from django.core.cache import cache
from django.db import transaction
from kombu.exceptions import OperationalError

from workspaces import scope
from workspaces.regions.queues import queue_for

logger = logging.getLogger(__name__)

# Should a waiting task be lost, asking for it again works after this many seconds.
WAITING_BELIEVED = 20


def after_commit(
    task: Any, *arguments: str, using: str = "default", merged: bool = False, regions: Sequence[str] = ()
) -> None:
    """Asks the worker to run the task. With the broker away nothing fails, since a sweep redoes it.

    A `merged` task calls `started`. While one waits, no second is queued, so other work gets its turn.
    `regions` are those whose databases the task needs.
    """

    def publish() -> None:
        if merged and cache.add(_slot(task, *arguments), True, WAITING_BELIEVED) is False:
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

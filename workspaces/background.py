import logging
from typing import Any

from django.core.cache import cache
from django.db import transaction
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

# Should a waiting task be lost, asking for it again works after this many seconds.
WAITING_BELIEVED = 20


def after_commit(task: Any, *arguments: str, using: str = "default", merged: bool = False) -> None:
    """Asks the worker to run the task. With the broker away nothing fails, since a sweep redoes it.

    A `merged` task calls `started`. While one waits, no second is queued, so other work gets its turn.
    """

    def publish() -> None:
        if merged and cache.add(_slot(task, *arguments), True, WAITING_BELIEVED) is False:
            return
        try:
            task.delay(*arguments)
        except OperationalError:
            logger.warning("The broker is away; background work waits for the next sweep.")

    transaction.on_commit(publish, using=using)


def started(task: Any, *arguments: str) -> None:
    cache.delete(_slot(task, *arguments))


def _slot(task: Any, *arguments: str) -> str:
    return ":".join(["waiting", task.name, *arguments])

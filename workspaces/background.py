import logging
from typing import Any

from django.db import transaction
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)


def after_commit(task: Any, *arguments: str, using: str = "default") -> None:
    """Asks the worker to run the task. With the broker away nothing fails, since a sweep redoes it."""

    def publish() -> None:
        try:
            task.delay(*arguments)
        except OperationalError:
            logger.warning("The broker is away; background work waits for the next sweep.")

    transaction.on_commit(publish, using=using)

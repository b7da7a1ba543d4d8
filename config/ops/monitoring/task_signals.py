"""Logs and counts tasks, under the id of the request that asked for them.

The scheduler imports this without Django's apps.
"""

import logging
import time
from contextlib import ExitStack
from typing import Any

from celery import signals
from django.conf import settings

from config.ops.monitoring import logs, metrics
from workspaces import log_context

logger = logging.getLogger(__name__)

HEADER = "teamlore_request_id"


@signals.setup_logging.connect
def configure_logging(**kwargs: Any) -> None:
    logs.configure(settings.LOGGING)


@signals.before_task_publish.connect
def pass_on_the_request_id(headers: dict[str, Any], **kwargs: Any) -> None:
    headers[HEADER] = log_context.current().request_id


@signals.task_prerun.connect
def begin(task: Any, **kwargs: Any) -> None:
    run = task.request
    run.began, run.context_stack = time.perf_counter(), ExitStack()
    run.context_stack.enter_context(
        log_context.following(log_context.LogContext(run.get(HEADER) or "", task.name))
    )


@signals.task_failure.connect
def report_failure(exception: BaseException, **kwargs: Any) -> None:
    logger.error("A task failed.", exc_info=exception)


@signals.task_postrun.connect
def finish(task: Any, state: str, **kwargs: Any) -> None:
    seconds = time.perf_counter() - task.request.began
    outcome = "done" if state == "SUCCESS" else "failed"
    with task.request.context_stack:
        metrics.TASKS.labels(task.name, outcome).inc()
        metrics.TASK_SECONDS.labels(task.name).observe(seconds)
        # The sweeps run all day, and mostly find nothing to do.
        level = logging.INFO if log_context.current().request_id else logging.DEBUG
        details = {"outcome": outcome, "duration_ms": round(seconds * 1000, 1)}
        logger.log(level, "task", extra={"details": details})

import logging
import time
from collections.abc import Callable

from celery import shared_task

from memories.actions import redact
from memories.insights import gaps, retention, rollup
from workspaces.errors import Unavailable
from workspaces.models import Workspace
from workspaces.tenancy import scope
from workspaces.tenancy.background import in_each, workspaces_in
from workspaces.tenancy.outages import DatabaseAway

logger = logging.getLogger(__name__)

# Seconds that one job of one workspace, and all of them together, may go on taking further steps.
TURN = 2
ROUND = 15
# Each takes one step, and returns whether there is more.
JOBS: list[Callable[[], bool | None]] = [
    redact.scan_some,
    retention.forget_stragglers,
    rollup.roll_some,
    retention.drop_some,
    retention.unlearn_some,
    gaps.group_some,
    gaps.check_some,
]


@shared_task
def roll_up(region: str = "") -> None:
    """In random order, so that a round that runs out of time does not always leave out the same ones."""
    deadline = time.monotonic() + ROUND
    for pk in workspaces_in(region).order_by("?").values_list("pk", flat=True):
        if time.monotonic() < deadline:
            in_each(Workspace.objects.filter(pk=pk), _take_turn)


def _take_turn() -> None:
    for job in JOBS:
        deadline = time.monotonic() + TURN
        try:
            while job() and time.monotonic() < deadline:
                pass
        except (Unavailable, DatabaseAway):
            raise
        except Exception:
            logger.exception("%s failed in workspace %s.", job.__name__, scope.workspace_id())

import logging
import time
from collections.abc import Callable

from celery import shared_task

from memories.actions import redacting
from memories.insights import privacy, retention, rollup
from memories.insights.gaps import closing, grouping
from workspaces import scope
from workspaces.errors import Unavailable
from workspaces.models import Workspace
from workspaces.regions.outages import DatabaseAway
from workspaces.sweeps import in_each, workspaces_in

logger = logging.getLogger(__name__)

# Seconds that one job of one workspace, and all of them together, may go on taking further steps.
TURN = 2
ROUND = 15
# Each takes one step, and returns whether there is more.
JOBS: list[Callable[[], bool | None]] = [
    redacting.scan_some,
    privacy.forget_stragglers,
    rollup.roll_some,
    retention.drop_some,
    retention.unlearn_some,
    grouping.group_some,
    closing.check_some,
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

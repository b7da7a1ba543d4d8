"""Keeps writes and long reads in step with a workspace's move to another region.

Every regional write passes the gate, which is kept in the region's own database. A writer takes a shared
lock and then reads the gate. So once a closed gate is committed and the lock has been seen free, every
write that will ever be acknowledged is there. The locks end with their transactions.
"""

import copy
import math
import time
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.signals import post_init
from django.dispatch import receiver

from workspaces.errors import Unavailable
from workspaces.models import Workspace

RETRY_SECONDS = 10
# Two statements, since the second must see what was committed while the first ran.
PASS = """
    SELECT pg_advisory_xact_lock_shared(hashtextextended('gate ' || %(workspace)s, 0));
    SELECT state FROM gates_gate WHERE workspace_id = %(workspace)s
"""
IS_CLEAR = "SELECT pg_try_advisory_xact_lock(hashtextextended('gate ' || %s, 0))"

# Where a workspace lives is believed for this long. A move waits for longer before it erases, so that nobody
# reads a region that the workspace has left.
BELIEVED_SECONDS = 5


class State(StrEnum):
    OPEN = "open"
    LEAVING = "leaving"
    ARRIVING = "arriving"
    # A tombstone, for whoever still believes that the workspace is here.
    GONE = "gone"


class Closed(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "This workspace is being moved to another region, so nothing can be changed just now. Searching "
            f"and reading still work. Send the same again in {RETRY_SECONDS} seconds.",
            wait=RETRY_SECONDS,
        )


def pass_through(database: BaseDatabaseWrapper, workspace_id: UUID) -> None:
    """Call it first in the transaction. It takes one round trip."""
    with database.cursor() as cursor:
        cursor.execute(PASS, {"workspace": str(workspace_id)})
        cursor.nextset()
        if cursor.fetchone() not in (None, (State.OPEN,)):
            raise Closed


def is_clear(database: BaseDatabaseWrapper, workspace_id: UUID) -> bool:
    """Whether all who passed have finished. It does not wait: searches would queue up behind it."""
    with database.cursor() as cursor:
        cursor.execute(IS_CLEAR, [str(workspace_id)])
        return bool(cursor.fetchone()[0])


@receiver(post_init, sender=Workspace)
def _believe(instance: Workspace, **kwargs: Any) -> None:
    vars(instance)["believed_until"] = time.monotonic() + BELIEVED_SECONDS


def region_of(workspace: Workspace) -> str:
    if len(settings.REGIONS) > 1 and time.monotonic() > vars(workspace).get("believed_until", 0):
        _believe(workspace)
        present = Workspace.objects.filter(pk=workspace.pk).values_list("region", flat=True).first()
        workspace.region = present or workspace.region
    return workspace.region


def as_if_in(region: str, workspace: Workspace) -> Workspace:
    """For a move's own work on either side."""
    there = copy.copy(workspace)
    vars(there).update(region=region, believed_until=math.inf)
    return there

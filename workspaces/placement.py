"""Keeps long work in step with a move, so that nobody reads a region that the workspace has left.

Where a workspace lives is believed for a few seconds, and a move waits for longer before it erases.
"""

import copy
import math
import time
from typing import Any

from django.conf import settings
from django.db.models.signals import post_init
from django.dispatch import receiver

from workspaces.models import Workspace

BELIEVED_SECONDS = 5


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

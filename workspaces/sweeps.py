"""Background work that visits one workspace after another."""

import logging
from collections.abc import Callable

from django.db.models import QuerySet

from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Unavailable
from workspaces.models import Workspace
from workspaces.regions import catalogue
from workspaces.regions.outages import DatabaseAway

logger = logging.getLogger(__name__)


def workspaces_in(region: str = "") -> QuerySet[Workspace]:
    """Of that region, or of every region that this node has."""
    return Workspace.objects.filter(region__in=[region] if region else [one.name for one in catalogue.here()])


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

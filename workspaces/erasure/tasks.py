"""The region's part. One that is down, or a workspace that is being moved, waits for the next sweep."""

import logging

from celery import shared_task
from django.db.models import Q, QuerySet
from django.utils import timezone

from workspaces.adapter import get_adapter
from workspaces.erasure.models import Erasure
from workspaces.models import Workspace
from workspaces.tenancy import scope
from workspaces.tenancy.background import in_each, workspaces_in

logger = logging.getLogger(__name__)


@shared_task
def go_on(region: str = "") -> None:
    for pk in workspaces_in(region).filter(pk__in=_due().values("workspace")).values_list("pk", flat=True):
        try:
            in_each(Workspace.objects.filter(pk=pk), _carry_out_due)
        except Exception as error:
            # One workspace must not hold up the rest. The message may quote a name, so it is left out.
            cause = (Exception, Exception(type(error)), error.__traceback__)
            logger.error("An erasure failed in workspace %s, and is tried again.", pk, exc_info=cause)


def _due() -> QuerySet[Erasure]:
    has_settled = Q(first_done_at__lte=timezone.now() - Erasure.SETTLES_IN)
    return Erasure.objects.filter(Q(first_done_at=None) | has_settled)


def _carry_out_due() -> None:
    for erasure in _due().filter(workspace=scope.workspace_id()):
        get_adapter().erase_person(erasure)
        # If more has been asked for meanwhile, it stays due.
        as_read = Erasure.objects.filter(
            pk=erasure.pk, first_done_at=erasure.first_done_at, takes_writing=erasure.takes_writing
        )
        if erasure.first_done_at:
            as_read.delete()
        else:
            as_read.update(first_done_at=timezone.now())

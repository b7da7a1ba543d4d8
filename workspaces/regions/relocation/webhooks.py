"""Keeps the webhooks that a workspace cannot take in just now, since GitHub sends none again.

A webhook is held in the region that has the workspace, past the closed gate. A move copies it to the new
region before the switch, and looks for stragglers before it erases the old one. The old region keeps its own
until then, in case the move is rolled back. Whichever region opens delivers them, oldest first.
"""

import logging
import time
from uuid import UUID

from celery import signature
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from workspaces.adapter import get_adapter
from workspaces.errors import Refusal, Throttled, Unavailable
from workspaces.regions.relocation.gates.models import HeldWebhook
from workspaces.regions.relocation.sides import Side
from workspaces.tenancy import background, gate, pooling, scope

logger = logging.getLogger(__name__)

TURN_SECONDS = 2
# The lock makes a move that is about to erase this region wait for the commit.
STATE = "SELECT state FROM gates_gate WHERE workspace_id = %s FOR SHARE"
# These pass, so the webhook is tried again.
PASSING = (Unavailable, Throttled, OperationalError, InterfaceError)


def waiting() -> QuerySet[HeldWebhook]:
    return HeldWebhook.objects.filter(is_delivered=False).order_by("received_at")


def hold(repository_id: UUID, event: str, body: bytes) -> None:
    database = scope.database()
    with transaction.atomic(using=database.alias), database.cursor() as cursor:
        cursor.execute(STATE, [scope.workspace_id()])
        if cursor.fetchone() == (gate.State.GONE,):
            raise gate.Closed
        HeldWebhook(repository_id=repository_id, event=event, body=body).save(using=database.alias)
    nudge(scope.workspace_id(), scope.region().name)


def nudge(workspace_id: UUID, region: str) -> None:
    task = signature("workspaces.regions.relocation.tasks.deliver_webhooks")
    background.after_commit(task, str(workspace_id), regions=[region])


def carry(source: Side, target: Side) -> None:
    """It can be done again: the target keeps the ids of those that it has delivered until the move ends."""
    here, there = (
        HeldWebhook._base_manager.using(side.database.alias).filter(workspace_id=side.workspace.pk)
        for side in (source, target)
    )
    lacking = here.filter(is_delivered=False).exclude(pk__in=list(there.values_list("pk", flat=True)))
    # One at a time, since each may be 20 MB.
    for pk in list(lacking.values_list("pk", flat=True)):
        with target.fenced():
            there.bulk_create(here.filter(pk=pk), ignore_conflicts=True)


def deliver() -> None:
    """For the workspace in scope. One that is cut off is delivered again, which changes nothing twice."""
    # Raises while the gate is closed.
    with scope.writing():
        if not scope.current().workspace.moves.under_way().exists():
            HeldWebhook.objects.filter(is_delivered=True).delete()
    deadline = time.monotonic() + TURN_SECONDS
    with pooling.alone(scope.database(), f"webhooks {scope.workspace_id()}", wait=False) as is_ours:
        while is_ours and (webhook := waiting().first()):
            if time.monotonic() > deadline:
                break
            _deliver(webhook)
            with scope.writing():
                HeldWebhook.objects.filter(pk=webhook.pk).update(is_delivered=True, body=b"")
    if is_ours and waiting().exists():
        nudge(scope.workspace_id(), scope.region().name)


def _deliver(webhook: HeldWebhook) -> None:
    """One that would have failed on arrival is dropped, or it would hold up all that follow."""
    try:
        get_adapter().receive_webhook(webhook.repository_id, webhook.event, bytes(webhook.body))
    except PASSING:
        raise
    except Refusal:
        logger.info("A webhook that was held for workspace %s is refused.", webhook.workspace_id)
    except Exception:
        logger.exception("A webhook that was held for workspace %s failed.", webhook.workspace_id)

"""The worker's part in bulk changes: whatever the request that began one did not get through."""

from celery import shared_task
from django.db.models import QuerySet

from memories.curation import bulk
from memories.curation.models import BulkChange
from workspaces.auth import bearer
from workspaces.models import Key, Role, Workspace
from workspaces.tenancy import background, scope
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.background import TURN, in_each, workspaces_in


def carry_out(change: BulkChange, *, actor: Actor, seconds: float) -> None:
    """As much as fits in that time. The rest is left to the worker."""
    bulk.advance(change, actor=actor, seconds=seconds)
    if change.is_busy:
        background.in_region(go_on)


@shared_task
def go_on(workspace_id: str) -> None:
    background.started(go_on, workspace_id)
    in_each(Workspace.objects.filter(pk=workspace_id), _take_turn)


@shared_task
def resume(region: str = "") -> None:
    in_each(workspaces_in(region), _nudge_if_busy, bulk.forget_old)


def _busy() -> QuerySet[BulkChange]:
    return BulkChange.objects.filter(state__in=[BulkChange.State.RUNNING, BulkChange.State.UNDOING])


def _nudge_if_busy() -> None:
    if _busy().exists():
        background.in_region(go_on)


def _take_turn() -> None:
    for change in _busy().defer("memory_ids").order_by("created_at")[:1]:
        if actor := _author(change):
            with scope.enter(actor):
                bulk.advance(change, actor=actor, seconds=TURN)
        else:
            bulk.abandon(change)
        _nudge_if_busy()


def _author(change: BulkChange) -> Actor | None:
    """With the rights that they have now."""
    workspace = scope.current().workspace
    key = Key.objects.filter(pk=change.key_id, workspace=workspace).first() if change.key_id else None
    seat = workspace.memberships.filter(user=change.author_id, user__is_active=True).first()
    if not (key and bearer.is_in_force(key) if change.key_id else seat):
        return None
    role, user = (Role(seat.role), seat.user) if seat else (Role.MEMBER, None)
    return Actor(workspace, role, user, key, change.client)

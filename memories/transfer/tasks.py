"""Imports go on in short turns. All that is left to do is in the database, so any turn can be redone."""

from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.db.models import Exists, OuterRef
from django.utils import timezone

from memories.tasks import TURN
from memories.transfer import working
from memories.transfer.models import BUSY, Import, Item, Outcome
from workspaces import background, scope
from workspaces.models import Workspace
from workspaces.sweeps import in_each, workspaces_in

PREVIEW_KEPT = timedelta(days=1)
# CI imports on each push, and mostly nothing has changed.
IDLE_KEPT = timedelta(days=1)


@shared_task
def resume(region: str = "") -> None:
    in_each(workspaces_in(region), _drop_leftovers, _resume_stalled)


@shared_task
def go_on(workspace_id: str, import_id: str) -> None:
    in_each(Workspace.objects.filter(pk=workspace_id), lambda: take_turn(UUID(import_id), TURN))


def take_turn(import_id: UUID, seconds: float) -> None:
    if working.work(import_id, seconds):
        background.in_region(go_on, str(import_id))


def _resume_stalled() -> None:
    """One that moves has its next turn queued, and a second queue of turns would crowd out other work."""
    stalled = Import.objects.filter(state__in=BUSY, moved_at__lt=timezone.now() - working.STALL)
    for import_id in stalled.order_by("created_at").values_list("pk", flat=True):
        take_turn(import_id, 0)


def _drop_leftovers() -> None:
    now = timezone.now()
    unstarted = Import.objects.filter(started_at=None, created_at__lt=now - PREVIEW_KEPT)
    # The latest stays, to say that the files still hold when an earlier import is undone.
    alike = {name: OuterRef(name) for name in ("name", "repo", "folder", "domain_id", "author_id")}
    since = Import.objects.filter(state=Import.State.DONE, started_at__gt=OuterRef("started_at"), **alike)
    idle = Import.objects.filter(
        Exists(since),
        ~Exists(Item.objects.filter(job=OuterRef("pk")).exclude(outcome=Outcome.UNCHANGED, origin=None)),
        state=Import.State.DONE,
        created_at__lt=now - IDLE_KEPT,
    )
    for job in (unstarted | idle)[:20]:
        with scope.writing():
            job.delete()

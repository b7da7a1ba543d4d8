"""Takes imports through their states, in short turns.

Each step is one transaction, which also records how far it got, so any turn can be redone.
"""

import logging
import time
from datetime import timedelta
from functools import partial
from uuid import UUID

from celery import shared_task
from django.db import InterfaceError, OperationalError
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from memories.actions import lifecycle
from memories.client.notes.files import HARVEST
from memories.transfer import apply, match, stage, undo
from memories.transfer.models import BUSY, EFFECTS, File, Import, Item, Outcome
from workspaces import seen
from workspaces.auth import bearer
from workspaces.errors import Denied, Refusal, RetryLater
from workspaces.models import Key, Role, Workspace
from workspaces.tenancy import background, scope
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.background import TURN, in_each, workspaces_in

logger = logging.getLogger(__name__)

STALL = timedelta(seconds=20)
State = Import.State

PREVIEW_KEPT = timedelta(days=1)
# CI imports on each push, and mostly nothing has changed.
IDLE_KEPT = timedelta(days=1)


def work(import_id: UUID, seconds: float) -> bool:
    """At least one step. Returns whether more is left, and nobody else is at it."""
    deadline = time.monotonic() + seconds
    while _step(import_id, deadline):
        if time.monotonic() >= deadline:
            return True
    return False


def enter(job: Import, state: Import.State) -> None:
    job.state, job.steps_done = state, 0
    if state == State.IMPORTING:
        as_before = Q(origin__digest=F("digest"), origin__path=F("file__path"), origin__is_gone=False)
        job.items.filter(as_before, task=Item.Task.NOTE).update(is_done=True, payload=None)
        job.counts = _tally(apply.counted(job).filter(is_done=True))
        job.started_at, job.steps = timezone.now(), job.items.filter(is_done=False).count()
    elif state == State.PREVIEW:
        job.counts, job.plan = _tally(apply.counted(job)), _plan(job)
    elif state == State.UNDOING:
        job.steps = job.items.count()
    else:
        _drop_working_data(job)
    job.save()


def _tally(items: QuerySet[Item]) -> dict[str, int]:
    return dict(items.values_list("outcome").annotate(Count("pk")))


def _plan(job: Import) -> str:
    """What it would do, and to which version of which memory."""
    effects = job.items.filter(outcome__in=EFFECTS)
    rows = effects.values_list("file__path", "key", "digest", "outcome", "memory", "memory__version")
    return seen.token(sorted(map(str, rows)))


def _take_next(import_id: UUID) -> Import | None:
    """The import itself, or the one that it has to wait for, whose work it then helps with."""
    busy = Import.objects.filter(state__in=BUSY)
    if busy.filter(pk=import_id, state=State.READING, files__state=File.State.WAITING).exists():
        # Parsing can be slow, and touches nothing that others change.
        job = busy.select_for_update(skip_locked=True).filter(pk=import_id).first()
        return job if job and job.files.filter(state=File.State.WAITING).exists() else None
    # The workspace's turn comes before any import's row, here as in every other change.
    scope.take_turn(str(scope.workspace_id()))
    job = busy.select_for_update().filter(pk=import_id).first()
    if job is None or job.state == State.IMPORTING:
        return job
    # Imports of the same files go one at a time, so that each is matched with all that the last one did.
    ahead = [State.IMPORTING] if job.state == State.UNDOING else [State.IMPORTING, State.UNDOING]
    return job.siblings.filter(state__in=ahead).select_for_update().order_by("state").first() or job


def _step(import_id: UUID, deadline: float) -> bool:
    with scope.writing():
        job = _take_next(import_id)
        if job is None:
            return False
        try:
            with scope.enter(_actor(job)), scope.writing():
                _advance(job, deadline)
        except lifecycle.LimitReached:
            _stop(job, f"The rest would take the workspace past its limit of memories; {lifecycle.REMEDY}.")
        except (RetryLater, OperationalError, InterfaceError):
            raise
        except Refusal as refusal:
            _stop(job, str(refusal))
        except Exception as error:
            # Its message may quote a file, so only its kind and place are logged.
            logger.error("%s failed.", job, exc_info=(Exception, Exception(type(error)), error.__traceback__))
            _stop(job, "Teamlore had an internal error. The server's log says where.")
        return job.is_busy or job.pk != import_id


def _advance(job: Import, deadline: float) -> None:
    actor = scope.current()
    if job.state == State.READING:
        if not (stage.read_some(job, deadline) or match.match_some(job) or match.find_removed(job)):
            job.has_moved_on = bool(job.plan) and job.plan != _plan(job)
            enter(job, State.PREVIEW if job.wants_preview or job.has_moved_on else State.IMPORTING)
    elif job.state == State.IMPORTING:
        _outdate_siblings(job)
        if not apply.apply_some(job, actor=actor):
            apply.note_places(job)
            enter(job, State.DONE)
    else:
        _outdate_siblings(job)
        if not undo.undo_some(job, actor=actor):
            enter(job, State.UNDONE)
    job.save()


def _outdate_siblings(job: Import) -> None:
    job.siblings.filter(state=State.READING).exclude(files__state=File.State.WAITING).update(is_stale=True)


def _stop(job: Import, cause: str) -> None:
    job.refresh_from_db()
    job.error = cause
    enter(job, State.FAILED)


def _drop_working_data(job: Import) -> None:
    """What stays is what undoing needs and what the report shows, none of which is a memory's text."""
    job.files.update(data=None)
    job.items.filter(is_done=False).delete()
    idle = job.items.exclude(outcome__in=[*EFFECTS, Outcome.LEFT])
    # An export's lines have no origins, so only these tell that it holds them too.
    idle.filter(undo={}).exclude(task__in=[Item.Task.RESTORE, Item.Task.TICKET]).delete()


def _actor(job: Import) -> Actor:
    """Found again for each step, so that an import has the rights that its author has now."""
    signed = job.undoer if job.state == State.UNDOING and job.undoer else vars(job)
    workspace = scope.current().workspace
    key = Key.objects.filter(pk=signed["key_id"], workspace=workspace).first()
    seat = workspace.memberships.filter(user=signed["author_id"], user__is_active=True).first()
    if not (key and bearer.is_in_force(key) if signed["key_id"] else seat):
        raise Denied("Its key was revoked, or its author has left the workspace.")
    role, user = (Role(seat.role), seat.user) if seat else (Role.MEMBER, None)
    actor = Actor(workspace, role, user, key, signed["client"], is_importing=True)
    actor.require(Role.MEMBER)
    if job.domain_id not in actor.domains:
        raise Denied("Its domain is no longer open to its author.")
    return actor


@shared_task
def resume(region: str = "") -> None:
    in_each(workspaces_in(region), _drop_leftovers, _resume_stalled)


@shared_task
def go_on(workspace_id: str) -> None:
    """One turn for all of a workspace's imports, however many it has."""
    background.started(go_on, workspace_id)
    # Parsing a file is one step, however large the file is.
    in_each(
        Workspace.objects.filter(pk=workspace_id),
        partial(background.aside, f"importing {workspace_id}", _take_turn),
    )


def take_turn(import_id: UUID, seconds: float) -> None:
    if work(import_id, seconds):
        background.in_region(go_on)


def _take_turn() -> None:
    deadline = time.monotonic() + TURN
    # Longest neglected first, so that a small import does not wait for a large one.
    for import_id in Import.objects.filter(state__in=BUSY).order_by("moved_at").values_list("pk", flat=True):
        if work(import_id, deadline - time.monotonic()) or time.monotonic() > deadline:
            background.in_region(go_on)
            return


def _resume_stalled() -> None:
    if Import.objects.filter(state__in=BUSY, moved_at__lt=timezone.now() - STALL).exists():
        background.in_region(go_on)


def _drop_leftovers() -> None:
    now = timezone.now()
    unstarted = Import.objects.filter(started_at=None, created_at__lt=now - PREVIEW_KEPT)
    # The latest stays, to say that the files still hold when an earlier import is undone.
    alike = {name: OuterRef(name) for name in ("name", "repo", "folder", "folders", "domain_id", "author_id")}
    since = Import.objects.filter(state=State.DONE, started_at__gt=OuterRef("started_at"), **alike)
    idle = Import.objects.filter(
        Exists(since),
        ~Exists(Item.objects.filter(job=OuterRef("pk")).exclude(outcome=Outcome.UNCHANGED, origin=None)),
        state=State.DONE,
        created_at__lt=now - IDLE_KEPT,
    )
    # A harvest was paid for, and is the record of what need not be read again.
    for job in (unstarted | idle).exclude(folder=HARVEST)[:20]:
        with scope.writing():
            job.delete()

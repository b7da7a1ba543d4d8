"""Takes an import through its states. Each step is one transaction, which also records how far it got."""

import logging
import time
from collections import Counter
from datetime import timedelta
from uuid import UUID

from django.db import InterfaceError, OperationalError
from django.db.models import Count
from django.utils import timezone

from memories.actions import quota
from memories.transfer import applying, matching, staging, undoing
from memories.transfer.models import BUSY, EFFECTS, Import, Outcome
from workspaces import bearer, scope
from workspaces.actors import Actor
from workspaces.errors import Denied, Passing, Refusal
from workspaces.models import Key, Role

logger = logging.getLogger(__name__)

STALL = timedelta(seconds=20)
State = Import.State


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
        job.counts = dict(Counter(job.items.filter(is_done=True).values_list("outcome", flat=True)))
        job.started_at, job.steps = timezone.now(), job.items.filter(is_done=False).count()
    elif state == State.PREVIEW:
        job.counts = dict(applying.counted(job).values_list("outcome").annotate(Count("pk")))
    elif state == State.UNDOING:
        job.steps = job.items.count()
    else:
        _drop_what_is_spent(job)
    job.save()


def _step(import_id: UUID, deadline: float) -> bool:
    with scope.writing():
        job = Import.objects.select_for_update(skip_locked=True).filter(pk=import_id, state__in=BUSY).first()
        if job is None:
            return False
        try:
            with scope.enter(_actor(job)), scope.writing():
                _advance(job, deadline)
        except quota.Full:
            _stop(job, f"The rest would take the workspace past its limit of memories; {quota.REMEDY}.")
        except (Passing, OperationalError, InterfaceError):
            raise
        except Refusal as refusal:
            _stop(job, str(refusal))
        except Exception as error:
            # Its message may quote a file, so only its kind and place are logged.
            logger.error("%s failed.", job, exc_info=(Exception, Exception(type(error)), error.__traceback__))
            _stop(job, "Teamlore met an error of its own. The server's log says where.")
        return job.is_busy


def _advance(job: Import, deadline: float) -> None:
    actor = scope.current()
    if job.state == State.READING:
        if not (staging.read_some(job, deadline) or matching.match_some(job) or matching.find_removed(job)):
            enter(job, State.PREVIEW if job.wants_preview else State.IMPORTING)
    elif job.state == State.IMPORTING:
        if not applying.apply_some(job, actor=actor):
            applying.note_places(job)
            enter(job, State.DONE)
    elif not undoing.undo_some(job, actor=actor):
        enter(job, State.UNDONE)
    job.save()


def _stop(job: Import, cause: str) -> None:
    job.refresh_from_db()
    job.error = cause
    enter(job, State.FAILED)


def _drop_what_is_spent(job: Import) -> None:
    """What stays is what undoing needs and what the report shows, none of which is a memory's text."""
    job.files.update(data=None)
    job.items.filter(is_done=False).delete()
    job.items.exclude(outcome__in=[*EFFECTS, Outcome.LEFT]).filter(undo={}).delete()


def _actor(job: Import) -> Actor:
    """Found again for each step, so that an import has the rights that its author has now."""
    signed = job.undoer if job.state == State.UNDOING and job.undoer else vars(job)
    workspace = scope.current().workspace
    key = Key.objects.filter(pk=signed["key_id"], workspace=workspace).first()
    seat = workspace.memberships.filter(user=signed["author_id"], user__is_active=True).first()
    if not (key and bearer.is_in_force(key) if signed["key_id"] else seat):
        raise Denied("Its key was revoked, or its author has left the workspace.")
    role, user = (Role(seat.role), seat.user) if seat else (Role.MEMBER, None)
    actor = Actor(workspace, role, user, key, signed["client"])
    actor.require(Role.MEMBER)
    if job.domain_id not in actor.domains:
        raise Denied("Its domain is no longer open to its author.")
    return actor

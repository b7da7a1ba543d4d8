"""Vouching for memories, and answering what others proposed."""

from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from memories.actions import lookup, revisions, rights
from memories.actions.editing import apply_correction
from memories.models import Concern, Event, Memory, Reason, Revision, Status
from memories.models.review import DISPUTES, DRIFT, REQUESTS
from memories.review import concerns
from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Clash, Invalid
from workspaces.models import Role

SNOOZE = timedelta(days=7)


@scope.changing()
def keep(memory: Memory, *, actor: Actor) -> None:
    """It is still true: its warnings are dismissed, and return only on new evidence."""
    _keep(memory, actor)
    Event.record(Event.Action.KEPT, memory, actor=actor)


@scope.changing()
def verify(memory: Memory, *, actor: Actor) -> None:
    actor.require(Role.CURATOR)
    _keep(memory, actor)
    revisions.mark_verified(memory, actor=actor)
    Event.record(Event.Action.VERIFIED, memory, actor=actor)


@scope.changing()
def pin(memory: Memory, *, actor: Actor, pinned: bool = True) -> None:
    actor.require(Role.CURATOR)
    _require_active(memory)
    memory.pinned = pinned
    memory.save(update_fields=["pinned"])
    Event.record(Event.Action.PINNED if pinned else Event.Action.UNPINNED, memory, actor=actor)


@scope.changing()
def approve(memory: Memory, *, actor: Actor) -> None:
    """Grants the first request: the memory itself with what it replaces, or else one proposed change."""
    requests = _requests(memory, actor)
    concerns.close(Concern.objects.filter(pk__in=[request.pk for request in requests]))
    lookup.refresh(memory)
    if memory.status == Status.PENDING and requests[0].proposal is None:
        memory.status = Status.ACTIVE
        revisions.save_for_another_look(memory)
        revisions.confirm(memory)
    for request in requests:
        if request.proposal:
            _take_proposal(memory, request.proposal, request.data["fields"], actor)
        elif request.other:
            revisions.replace(request.other, memory, actor=actor)
    Event.record(Event.Action.APPROVED, memory, actor=actor)


@scope.changing()
def decline(memory: Memory, *, actor: Actor) -> None:
    requests = _requests(memory, actor)
    concerns.close(Concern.objects.filter(pk__in=[request.pk for request in requests]))
    if proposal := requests[0].proposal:
        proposal.state = Revision.State.DECLINED
        proposal.save(update_fields=["state"])
    elif memory.status == Status.PENDING:
        revisions.take_out(memory)
    Event.record(Event.Action.DECLINED, memory, actor=actor)


@scope.changing()
def snooze(memory: Memory, *, actor: Actor) -> None:
    """Out of the queue for a while. Agents still see its warnings."""
    _require_queued(memory, actor)
    memory.snoozed_until = timezone.now() + SNOOZE
    memory.save(update_fields=["snoozed_until"])
    Event.record(Event.Action.SNOOZED, memory, actor=actor)


@scope.changing()
def assign(memory: Memory, person: UUID | None, *, actor: Actor) -> None:
    _require_queued(memory, actor)
    if person and not _can_review(person, memory, actor):
        raise Invalid("Choose someone who can read its domain and is not a viewer.", field="assignee")
    memory.assignee_id, memory.snoozed_until = person, None
    memory.save(update_fields=["assignee_id", "snoozed_until"])
    Event.record(Event.Action.ASSIGNED, memory, actor=actor)


def next_requests(open_concerns: list[Concern]) -> list[Concern]:
    """What one approval covers. Proposals are answered one at a time, since each has its own diff."""
    requests = [concern for concern in open_concerns if concern.reason in REQUESTS]
    return [one for one in requests if one.reason != Reason.PROPOSAL] or requests[:1]


def _can_review(person: UUID, memory: Memory, actor: Actor) -> bool:
    membership = actor.workspace.memberships.filter(user=person).exclude(role=Role.VIEWER).first()
    return membership is not None and memory.domain_id in Actor.member(membership).domains


def _keep(memory: Memory, actor: Actor) -> None:
    _require_active(memory)
    rights.require(rights.is_steward(memory, actor), memory, actor)
    if memory.is_expired:
        revisions.make_current(memory, revisions.draft_revision(memory, {"expires_on": None}, actor=actor))
    concerns.close(concerns.open_on(memory, [*DISPUTES, *DRIFT, Reason.REPEAT]), dismiss=True)
    revisions.confirm(memory)


def _take_proposal(memory: Memory, proposal: Revision, fields: list[str], actor: Actor) -> None:
    for field, value in memory.content.items():
        if field not in fields:
            setattr(proposal, field, value)
    apply_correction(memory, proposal, actor=actor)


def _requests(memory: Memory, actor: Actor) -> list[Concern]:
    lookup.refresh(memory)
    requests = next_requests(memory.open_concerns)
    rights.require(rights.may_approve(memory, actor), memory, actor)
    if not requests:
        raise Clash(f"Nothing about {memory} awaits approval.")
    if requests[0].proposal is None:
        actor.require(Role.CURATOR)
    return requests


def _require_active(memory: Memory) -> None:
    lookup.refresh(memory)
    if memory.status != Status.ACTIVE:
        raise Clash(f"{memory} is {memory.status}, not active.")


def _require_queued(memory: Memory, actor: Actor) -> None:
    lookup.refresh(memory)
    rights.require(rights.is_steward(memory, actor), memory, actor)
    if not memory.open_concerns:
        raise Clash(f"{memory} is not in the review queue.")

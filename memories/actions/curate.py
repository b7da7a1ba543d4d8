"""Vouching for memories, and answering what others proposed."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from memories.actions import access, revisions
from memories.actions.edit import apply_correction
from memories.inbox import actions as comments
from memories.inbox.notify import Kind, notify
from memories.models import Event, Memory, Revision, Status
from memories.review import concerns, edits
from memories.review.models import DRIFT, REQUESTS, Concern, Reason
from memories.validation.drafts import NOTE_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Conflict, Invalid
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

SNOOZE = timedelta(days=7)


@scope.changing()
def keep(memory: Memory, *, actor: Actor, with_rivals: bool = True) -> None:
    """It is still true: its warnings are dismissed, and return only on new evidence.

    `with_rivals` says the same of the memories that it conflicts with.
    """
    _require_active(memory)
    reasons = {concern.reason for concern in memory.queued_concerns}
    if reasons and reasons <= set(REQUESTS) and not memory.overdue:
        raise Conflict(f"{memory} has no warning to dismiss. Approve or decline what is proposed for it.")
    _keep(memory, actor, with_rivals)
    Event.record(Event.Action.KEPT, memory, actor=actor)


@scope.changing()
def verify(memory: Memory, *, actor: Actor) -> None:
    actor.require(Role.CURATOR)
    _keep(memory, actor, with_rivals=False)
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
def approve(memory: Memory, *, actor: Actor, proposal: UUID | None = None) -> None:
    """Grants that proposal, or the first request: the memory with what it replaces, or a proposed change."""
    requests = _requests(memory, actor, proposal)
    concerns.close(Concern.objects.filter(pk__in=[request.pk for request in requests]))
    access.refresh(memory)
    if memory.status == Status.PENDING and requests[0].proposal is None:
        memory.status = Status.ACTIVE
        revisions.save_for_another_look(memory)
        revisions.confirm(memory)
    for request in requests:
        if request.proposal:
            for field, value in proposed_content(memory, request).items():
                setattr(request.proposal, field, value)
            apply_correction(memory, request.proposal, actor=actor)
        elif request.other:
            revisions.replace(request.other, memory, actor=actor)
    Event.record(Event.Action.APPROVED, memory, actor=actor)
    notify(Kind.APPROVED, [_proposer(memory, requests[0])], memory, actor=actor)


@scope.changing()
def decline(memory: Memory, *, actor: Actor, proposal: UUID | None = None, reason: str = "") -> None:
    """The reason becomes a comment, and goes to the proposal's author with the news."""
    requests = _requests(memory, actor, proposal)
    answered = Concern.objects.filter(pk__in=[request.pk for request in requests])
    concerns.close(answered, dismiss=requests[0].proposal is not None)
    if revision := requests[0].proposal:
        revision.state = Revision.State.DECLINED
        revision.save(update_fields=["state"])
    elif memory.status == Status.PENDING:
        revisions.take_out(memory)
    Event.record(Event.Action.DECLINED, memory, actor=actor)
    said = Reader({"reason": reason}).text("reason", NOTE_LIMIT)
    comment = comments.store(memory, said, actor=actor, proposal=revision)[0] if said else None
    notify(Kind.DECLINED, [_proposer(memory, requests[0])], memory, actor=actor, comment=comment)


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
    notify(Kind.ASSIGNMENT, [person], memory, actor=actor)


def next_requests(open_concerns: list[Concern]) -> list[Concern]:
    """What one approval covers. Proposals are answered one at a time, since each has its own diff."""
    requests = [concern for concern in open_concerns if concern.reason in REQUESTS]
    return [one for one in requests if one.reason != Reason.PROPOSAL] or requests[:1]


def proposed_content(memory: Memory, request: Concern) -> dict[str, Any]:
    """The present content with the proposer's own edits, so that approving undoes nobody else's."""
    base = memory.revisions.filter(number=request.data["version"]).first()
    content = memory.content
    for field in request.data["fields"]:
        proposed = getattr(request.proposal, field)
        try:
            if base is None:
                raise edits.Overlap
            content[field] = edits.merge(getattr(base, field), content[field], proposed)
        except edits.Overlap:
            raise Conflict(
                f"What this proposal changes in the {field} of {memory} has been changed since. "
                "Correct the memory by hand, and decline the proposal."
            ) from None
    return content


def _proposer(memory: Memory, request: Concern) -> UUID | None:
    return (request.proposal or memory).author_id


def _can_review(person: UUID, memory: Memory, actor: Actor) -> bool:
    membership = actor.workspace.memberships.filter(user=person).exclude(role=Role.VIEWER).first()
    return membership is not None and memory.domain_id in Actor.member(membership).domains


def _keep(memory: Memory, actor: Actor, with_rivals: bool) -> None:
    _require_active(memory)
    access.require(access.is_steward(memory, actor), memory, actor)
    if memory.is_expired:
        revisions.make_current(memory, revisions.draft_revision(memory, {"expires_on": None}, actor=actor))
    if with_rivals:
        concerns.close(concerns.open_on(memory, [Reason.CONFLICT, Reason.NEWER_NOTE]), dismiss=True)
    concerns.dismiss_own_side(memory)
    concerns.close(concerns.open_on(memory, [Reason.FLAGGED, *DRIFT, Reason.REPEAT]), dismiss=True)
    concerns.close(memory.concerns.filter(is_escalated=True, closed_at=None), dismiss=True)
    revisions.confirm(memory)


def _requests(memory: Memory, actor: Actor, proposal: UUID | None) -> list[Concern]:
    access.refresh(memory)
    requests = next_requests([one for one in memory.open_concerns if proposal in (None, one.proposal_id)])
    access.require(access.may_approve(memory, actor), memory, actor)
    if not requests:
        raise Conflict(f"Nothing about {memory} awaits approval.")
    if requests[0].proposal is None:
        actor.require(Role.CURATOR)
    return requests


def _require_active(memory: Memory) -> None:
    access.refresh(memory)
    if memory.status != Status.ACTIVE:
        raise Conflict(f"{memory} is {memory.status}, not active.")


def _require_queued(memory: Memory, actor: Actor) -> None:
    access.refresh(memory)
    access.require(access.is_steward(memory, actor), memory, actor)
    if not memory.queued_concerns:
        raise Conflict(f"{memory} is not in the review queue.")

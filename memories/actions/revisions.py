"""Steps that several actions share. Callers have checked rights and hold `scope.changing()`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError
from django.db.models import Max
from django.utils import timezone

from memories import tasks
from memories.actions.react import carry, warn_of
from memories.conflicts import pairs
from memories.inbox.notify import Kind, notify
from memories.models import LIVE, Event, Memory, Revision, Status, signature
from memories.review import concerns, trust
from memories.review.edits import only_respells, still_says
from memories.review.models import PAIRS, Reason
from memories.search import feedback, vector_index
from workspaces.errors import Conflict
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

DECLINED_BEFORE = "This same change has been declined before, so it is not queued again."


def draft_revision(memory: Memory, changes: dict[str, Any], *, actor: Actor) -> Revision:
    return Revision(memory=memory, domain_id=memory.domain_id, **memory.content | changes, **signature(actor))


def make_current(memory: Memory, revision: Revision, *, same_meaning: bool = False) -> None:
    """Earlier text stays as history. A new text starts without the old one's trust.

    A flag or a conflict lasts for as long as the memory still says what it was about.
    """
    if revision.number is None:
        revision.number = memory.revisions.aggregate(last=Max("number"))["last"] + 1
    is_new_text = not same_meaning and memory.wording != revision.wording
    if is_new_text:
        concerns.close(concerns.flags_answered_by(revision, memory))
        if not still_says(memory.body, revision.body):
            # The worker judges the pairs again.
            concerns.close(concerns.open_on(memory, PAIRS).exclude(other=None))
            concerns.close(concerns.open_about(memory).filter(reason=Reason.NEWER_NOTE))
            concerns.close(concerns.parted_conflicts_answered_by(revision, memory))
        memory.refresh_from_db()
        memory.reviser_name = revision.author_name
        memory.evidence_from = revision.number
        # Fixing a typo must not make it the later of two memories that disagree.
        if not only_respells(memory, revision):
            memory.written_at = timezone.now()
        memory.verified_at, memory.verifier_id, memory.verifier_name = None, None, ""
    adopt(memory, revision, keeps_checks=only_retags(memory, revision))
    if is_new_text and memory.status == Status.ACTIVE:
        concerns.reopen_flags(memory)
    trust.recompute(memory)


def only_retags(memory: Memory, revision: Revision) -> bool:
    """No vector, conflict or anchor depends on the tags, so the worker need not look again."""
    return memory.tags != revision.tags and memory.content | {"tags": revision.tags} == revision.content


def adopt(memory: Memory, revision: Revision, *, keeps_checks: bool = False) -> None:
    """Gives the memory this revision's content, and brings the indexes along."""
    vector_index.hold_off([memory.pk])
    memory.revisions.filter(state=Revision.State.CURRENT).update(state=Revision.State.EARLIER)
    revision.state = Revision.State.CURRENT
    revision.save()
    for field, value in revision.content.items():
        setattr(memory, field, value)
    if memory.fingerprint != revision.make_fingerprint():
        memory.vectors.all().delete()
    memory.fingerprint, memory.version = revision.make_fingerprint(), revision.number or memory.version
    if keeps_checks:
        memory.save(update_fields=["tags", "version"])
    else:
        save_for_another_look(memory)
    feedback.index_words(memory)


def save_for_another_look(memory: Memory) -> None:
    memory.encoded_with, memory.is_judged, memory.is_anchored = "", False, False
    with _explaining_twins(memory):
        memory.save()
    tasks.nudge()


def propose(memory: Memory, changes: dict[str, Any], *, actor: Actor) -> bool:
    """Returns False if this very change has been declined before. A retry is the same proposal."""
    revision = draft_revision(memory, changes, actor=actor)
    # One that ended with its memory's retiring, or was taken back, has not been answered.
    lapsed = memory.concerns.filter(reason=Reason.PROPOSAL, closed_at__isnull=False, is_dismissed=False)
    same = memory.revisions.filter(number=None, **revision.content).exclude(pk__in=lapsed.values("proposal"))
    if earlier := same.first():
        return earlier.state == Revision.State.PROPOSED
    revision.state = Revision.State.PROPOSED
    revision.save()
    detail = f"{actor.name} proposes a change."
    # What it was written against, so that approving it later undoes nobody else's change.
    changed = [field for field, value in revision.content.items() if value != getattr(memory, field)]
    data = {"fields": changed, "version": memory.version}
    concerns.raise_concern(
        memory, Reason.PROPOSAL, [revision.pk], proposal=revision, detail=detail, data=data
    )
    Event.record(Event.Action.PROPOSED, memory, actor=actor)
    return True


def confirm(memory: Memory) -> None:
    """A person has looked at it, so its interval starts again."""
    memory.confirmed_at, memory.recheck_share = timezone.now(), 1
    memory.save(update_fields=["confirmed_at", "recheck_share"])
    concerns.close(concerns.open_on(memory, [Reason.OVERDUE]))
    concerns.close(concerns.open_on(memory, [Reason.PATH_CHANGED]), dismiss=True)


def mark_verified(memory: Memory, *, actor: Actor) -> None:
    memory.verified_at, memory.verifier_id, memory.verifier_name = timezone.now(), actor.id, actor.name
    memory.save(update_fields=["verified_at", "verifier_id", "verifier_name"])
    trust.recompute(memory)


def take_out(memory: Memory, successor: Memory | None = None) -> None:
    """It is no longer served, so nothing about it needs review. A retired one keeps its pin."""
    memory.status = Status.SUPERSEDED if successor else Status.RETIRED
    memory.successor, memory.pinned = successor, memory.pinned and not successor
    memory.save(update_fields=["status", "successor", "pinned"])
    waiting = memory.revisions.filter(state=Revision.State.PROPOSED)
    if proposers := list(waiting.values_list("author_id", flat=True)):
        notify(Kind.LAPSED, proposers, memory, actor=scope.current())
        waiting.update(state=Revision.State.DECLINED)
    # A secret can still be read in it.
    concerns.close(concerns.open_about(memory).exclude(reason=Reason.SECRET))


def replace(
    old: Memory, new: Memory, *, actor: Actor, action: Event.Action = Event.Action.SUPERSEDED
) -> None:
    """The successor takes over the topic and the pin, so that both keep leading somewhere."""
    was_pinned = old.pinned
    # A successor that repeats the flagged words is no answer to the flag. A merge has carried its own.
    if action == Event.Action.SUPERSEDED:
        answered = concerns.flags_answered_by(new, old)
        for flag in concerns.open_on(old, [Reason.FLAGGED]).exclude(pk__in=answered):
            assert flag.reaction
            warn_of(carry(flag.reaction, new))
            trust.recompute(new)
    pairs.hand_on_notes(old, new)
    take_out(old, new)
    new.pinned |= was_pinned
    new.save(update_fields=["pinned"])
    if old.topic and not new.topic:
        give_topic(new, old.topic)
    Event.record(action, old, actor=actor)


def give_topic(memory: Memory, topic: str) -> None:
    memory.topic = topic
    with _explaining_twins(memory):
        memory.save(update_fields=["topic"])
    memory.revisions.filter(state=Revision.State.CURRENT).update(topic=topic)
    feedback.index_words(memory)


@contextmanager
def _explaining_twins(memory: Memory) -> Iterator[None]:
    try:
        with scope.writing():
            yield
    except IntegrityError:
        live = Memory.objects.filter(domain_id=memory.domain_id, status__in=LIVE)
        others = live.exclude(pk=memory.pk)
        if twin := others.filter(fingerprint=memory.fingerprint).first():
            raise Conflict(f"{twin} already says exactly this.") from None
        if memory.topic and (holder := others.filter(topic=memory.topic).first()):
            raise Conflict(f"{holder} already has this topic.") from None
        raise


def first_revision(memory: Memory, signed: dict[str, object]) -> Revision:
    place = {"memory_id": memory.pk, "domain_id": memory.domain_id}
    return Revision(number=1, state=Revision.State.CURRENT.value, **place, **memory.content, **signed)

"""Taking back what one key or person did to memories since a date. A withdrawal adds their tickets."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from memories import tasks
from memories.actions import assess, revisions
from memories.actions.undo import WITHDRAWAL, undoable
from memories.drift.models import Assessment
from memories.models import LIVE, Event, Memory, Reaction, Revision, Status
from memories.review import concerns, trust
from memories.review.models import Concern, Decision, Reason
from workspaces.errors import Conflict
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

OUSTING = [Event.Action.SUPERSEDED, Event.Action.MERGED, Event.Action.RETIRED]
AT_ONCE = timedelta(seconds=5)


@dataclass(frozen=True)
class Writer:
    """A person with all their keys, or one key."""

    name: str
    since: datetime
    person_id: UUID | None = None
    key_id: UUID | None = None

    @property
    def wrote(self) -> Q:
        who = Q(key_id=self.key_id) if self.key_id else Q(author_id=self.person_id)
        return who & Q(created_at__gte=self.since)

    def memories(self) -> QuerySet[Memory]:
        return Memory.objects.filter(self.wrote, status__in=LIVE)

    def rewritten(self) -> QuerySet[Memory]:
        """Older or others' memories whose present text is theirs."""
        is_in_force = Q(number=F("memory__version")) | Q(number=F("memory__evidence_from"))
        theirs = Revision.objects.filter(self.wrote, is_in_force)
        return Memory.objects.filter(pk__in=theirs.values("memory")).exclude(self.wrote)

    def displaced(self) -> QuerySet[Memory]:
        """Older or others' memories that they took out of use."""
        theirs = Event.objects.filter(self.wrote, action__in=OUSTING)
        return (
            Memory.objects.filter(pk__in=theirs.values("memory")).exclude(self.wrote).exclude(status__in=LIVE)
        )

    def proposals(self) -> QuerySet[Revision]:
        return Revision.objects.filter(self.wrote, state=Revision.State.PROPOSED)

    def reactions(self) -> QuerySet[Reaction]:
        return Reaction.objects.filter(self.wrote, is_withdrawn=False)

    def verdicts(self) -> QuerySet[Assessment]:
        return Assessment.objects.filter(self.wrote)

    def answers(self) -> QuerySet[Concern]:
        """Where they said that two memories both hold. Only the event that followed says who it was."""
        kept = Event.objects.filter(self.wrote, action=Event.Action.KEPT, memory=OuterRef("memory"))
        by_them = kept.filter(created_at__range=(OuterRef("closed_at"), OuterRef("closed_at") + AT_ONCE))
        return Concern.objects.filter(Exists(by_them), reason=Reason.NEWER_NOTE, is_dismissed=True)


def affected(writer: Writer) -> dict[str, QuerySet[Any]]:
    """By what would become of them."""
    returning = [memory.pk for memory in writer.displaced() if _should_return(memory, writer)]
    return {
        "Memories retired": writer.memories(),
        "Rewrites reverted": writer.rewritten(),
        "Replaced ones brought back": Memory.objects.filter(pk__in=returning),
        "Proposals dropped": writer.proposals(),
        "Reactions set aside": writer.reactions(),
        "Answers of “both hold” set aside": writer.answers(),
        "Verdicts dropped": writer.verdicts(),
    }


def withdraw_memories(writer: Writer, *, actor: Actor) -> Decision:
    """The caller has checked the role, and holds `scope.changing()` over every domain."""
    touched = set(touched_by(writer))
    with undoable(WITHDRAWAL, touched, actor=actor) as decision:
        _withdraw_opinions(writer)
        _withdraw_texts(writer)
        for memory in Memory.objects.filter(pk__in=[memory.pk for memory in touched]):
            trust.recompute(memory)
            Event.record(Event.Action.WITHDRAWN, memory, actor=actor)
        key = actor.workspace.keys.filter(pk=writer.key_id).first() if writer.key_id else None
        decision.writer_id = key.user_id if key and not writer.person_id else writer.person_id
        decision.description = f"Withdrew what {writer.name} wrote since {writer.since:%-d %b %Y}."
    return decision


def touched_by(writer: Writer) -> QuerySet[Memory]:
    touched = Q()
    for rows in (writer.proposals(), writer.reactions(), writer.answers(), writer.verdicts()):
        touched |= Q(pk__in=rows.values("memory"))
    for memories in (writer.memories(), writer.rewritten(), writer.displaced()):
        touched |= Q(pk__in=memories.values("pk"))
    return Memory.objects.filter(touched)


def _withdraw_opinions(writer: Writer) -> None:
    theirs = Q(proposal__in=writer.proposals()) | Q(reaction__in=writer.reactions())
    concerns.close(Concern.objects.filter(theirs, closed_at=None))
    writer.proposals().update(state=Revision.State.DECLINED)
    writer.reactions().update(is_withdrawn=True)
    assess.drop(writer.verdicts())
    # The worker decides whether such a pair gets its warning back.
    if Memory.objects.filter(pk__in=writer.answers().values("other")).update(is_judged=False):
        tasks.nudge()
    writer.answers().update(is_dismissed=False)


def _withdraw_texts(writer: Writer) -> None:
    for memory in writer.memories():
        revisions.take_out(memory)
    for memory in writer.rewritten():
        revert(memory, writer)
    for memory in writer.displaced():
        if _should_return(memory, writer):
            # Its successor took the pin over.
            memory.pinned |= memory.successor is not None and memory.successor.pinned
            memory.status, memory.successor = Status.ACTIVE, None
            # Its text or its topic may live on in another memory.
            with suppress(Conflict):
                revisions.save_for_another_look(memory)
                concerns.reopen_flags(memory)


def first_sayings(history: list[Revision]) -> dict[tuple[str, str, str], Revision]:
    """For each text, the earliest of these revisions that has it. A mended text is still its writer's."""
    first: dict[tuple[str, str, str], Revision] = {}
    previous = None
    for revision in history:
        origin = first[previous.wording] if previous and revision.is_mend else revision
        first.setdefault(revision.wording, origin)
        previous = revision
    return first


def revert(memory: Memory, writer: Writer) -> None:
    """To the last text that is not theirs, if any. Merely retagging theirs did not make it honest."""
    history = memory.revisions.filter(state__in=[Revision.State.EARLIER, Revision.State.CURRENT])
    theirs, ordered = set(history.filter(writer.wrote)), list(history.order_by("number"))
    first_said = first_sayings(ordered)
    tainted = [one for one in ordered if theirs & {one, first_said[one.wording]}]
    honest = next((one for one in reversed(ordered) if one not in tainted), None)
    if honest is None:
        revisions.take_out(memory)
        return
    try:
        with scope.writing():
            revisions.make_current(memory, honest)
    except Conflict:
        memory.refresh_from_db()
        revisions.take_out(memory)
        return
    memory.revisions.filter(pk__in=[one.pk for one in tainted]).update(state=Revision.State.DECLINED)
    origin = first_said[honest.wording]
    memory.evidence_from, memory.written_at = origin.number or 1, origin.created_at
    memory.reviser_name = origin.author_name if memory.evidence_from > 1 else ""
    memory.save(update_fields=["evidence_from", "written_at", "reviser_name"])
    _verify_again(memory, {one.number for one in ordered if one.wording == honest.wording})
    if memory.status == Status.ACTIVE:
        concerns.reopen_flags(memory)


def _verify_again(memory: Memory, versions: set[int | None]) -> None:
    """A text's verification ends when it is replaced, but the decisions on the memory have noted it."""
    decisions = Decision.objects.filter(after__has_key=str(memory.pk), undone_at=None).order_by("-created_at")
    for states in decisions.values_list(f"after__{memory.pk}", f"before__{memory.pk}"):
        for row in (state["row"] for state in states):
            if row["verified_at"] and row["version"] in versions:
                fields = ["verified_at", "verifier_id", "verifier_name"]
                Memory.objects.filter(pk=memory.pk).update(**{field: row[field] for field in fields})
                memory.refresh_from_db(fields=fields)
                return


def _should_return(memory: Memory, writer: Writer) -> bool:
    oustings = memory.events.filter(action__in=OUSTING)
    had_last_word = oustings.first() == oustings.filter(writer.wrote).first()
    was_never_approved = (
        memory.concerns.filter(reason=Reason.PENDING).exists()
        and not memory.events.filter(action=Event.Action.APPROVED).exists()
    )
    # Someone else has since replaced the replacement, and theirs stands.
    is_outrun = Memory.objects.filter(writer.wrote, predecessors=memory).exists() and memory.current_form()
    return had_last_word and not was_never_approved and not is_outrun

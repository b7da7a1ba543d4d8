"""Taking back all that one key or person wrote since a date, when an agent went wrong or a key leaked."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from memories.actions import revisions
from memories.actions.undoing import WITHDRAWAL, undo, undoable
from memories.models import Concern, Decision, Event, Memory, Reaction, Revision, Status
from memories.models.memory import LIVE
from memories.review import concerns, trust
from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Clash
from workspaces.models import Role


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
        theirs = Revision.objects.filter(self.wrote, state=Revision.State.CURRENT)
        return Memory.objects.filter(pk__in=theirs.values("memory")).exclude(self.wrote)

    def displaced(self) -> QuerySet[Memory]:
        """Older or others' memories that they took out of use."""
        ousting = [Event.Action.SUPERSEDED, Event.Action.MERGED, Event.Action.RETIRED]
        theirs = Event.objects.filter(self.wrote, action__in=ousting)
        return (
            Memory.objects.filter(pk__in=theirs.values("memory")).exclude(self.wrote).exclude(status__in=LIVE)
        )

    def proposals(self) -> QuerySet[Revision]:
        return Revision.objects.filter(self.wrote, state=Revision.State.PROPOSED)

    def reactions(self) -> QuerySet[Reaction]:
        return Reaction.objects.filter(self.wrote, is_withdrawn=False)


def withdraw(writer: Writer, *, actor: Actor) -> Decision:
    """Reaches every domain, also those that the admin cannot read. `restore` takes it back."""
    actor.require(Role.ADMIN)
    with scope.enter(Actor.system(actor.workspace)), scope.changing():
        touched = set(Memory.objects.filter(_touched_by(writer)))
        with undoable(WITHDRAWAL, touched, actor=actor) as decision:
            _withdraw_opinions(writer)
            _withdraw_texts(writer)
            for memory in Memory.objects.filter(pk__in=[memory.pk for memory in touched]):
                trust.recompute(memory)
                Event.record(Event.Action.WITHDRAWN, memory, actor=actor)
            decision.description = f"Withdrew what {writer.name} wrote since {writer.since:%-d %b %Y}."
    return decision


def restore(withdrawal: Decision, *, actor: Actor) -> int:
    with scope.enter(Actor.system(actor.workspace)):
        return undo(withdrawal, actor=actor)


def _touched_by(writer: Writer) -> Q:
    touched = Q(pk__in=writer.proposals().values("memory")) | Q(pk__in=writer.reactions().values("memory"))
    for memories in (writer.memories(), writer.rewritten(), writer.displaced()):
        touched |= Q(pk__in=memories.values("pk"))
    return touched


def _withdraw_opinions(writer: Writer) -> None:
    theirs = Q(proposal__in=writer.proposals()) | Q(reaction__in=writer.reactions())
    concerns.close(Concern.objects.filter(theirs, closed_at=None))
    writer.proposals().update(state=Revision.State.DECLINED)
    writer.reactions().update(is_withdrawn=True)


def _withdraw_texts(writer: Writer) -> None:
    for memory in writer.memories():
        revisions.take_out(memory)
    for memory in writer.rewritten():
        earlier = memory.revisions.filter(state=Revision.State.EARLIER).exclude(writer.wrote).latest("number")
        try:
            with scope.writing():
                revisions.make_current(memory, earlier)
        except Clash:
            # Its earlier text lives on in another memory.
            memory.refresh_from_db()
            revisions.take_out(memory)
    for memory in writer.displaced():
        memory.status, memory.successor = Status.ACTIVE, None
        try:
            revisions.save_for_another_look(memory)
        except Clash:
            continue

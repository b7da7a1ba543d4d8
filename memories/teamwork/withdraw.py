"""Taking back all that one key or person wrote since a date, when an agent went wrong or a key leaked."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from memories.actions.undo import undo
from memories.actions.withdraw import Writer, affected, touched_by, withdraw_memories
from memories.models import signature
from memories.review.models import Decision
from memories.teamwork.models import Entry, State, Ticket
from memories.teamwork.tickets.actions import add_entry, release
from workspaces.models import Role
from workspaces.seen import require, token
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

# The history is all that says where a ticket goes back to.
WITHDRAWN_FROM = {f"withdrew it from {state.label}": state for state in State}


@dataclass(frozen=True)
class Coverage:
    """The ids of what a withdrawal would change, by what would become of them."""

    rows: dict[str, list[UUID]]
    # Memories among them that are in domains which the admin cannot read.
    out_of_sight: int

    @property
    def seen(self) -> str:
        return token(self.rows)


def coverage(writer: Writer, *, actor: Actor) -> Coverage:
    actor.require(Role.ADMIN)
    with scope.enter(Actor.system(actor.workspace)):
        rows = affected(writer) | {"Tickets closed": filed_by(writer), "Tickets freed": claimed_by(writer)}
        ids = {label: sorted(found.values_list("pk", flat=True)) for label, found in rows.items()}
        return Coverage(ids, touched_by(writer).exclude(domain_id__in=list(actor.domains)).count())


def withdraw(writer: Writer, *, actor: Actor, seen: str = "") -> Decision:
    """Reaches every domain, also those that the admin cannot read. `restore` takes it back."""
    actor.require(Role.ADMIN)
    with scope.enter(Actor.system(actor.workspace)), scope.changing():
        require(seen, coverage(writer, actor=actor).seen, "this is not what was shown. Look again.")
        decision = withdraw_memories(writer, actor=actor)
        withdraw_tickets(writer, decision, actor)
    return decision


def restore(withdrawal: Decision, *, actor: Actor) -> int:
    """Returns how many memories and tickets are left alone because they have changed since."""
    with scope.enter(Actor.system(actor.workspace)), scope.changing():
        return undo(withdrawal, actor=actor) + restore_tickets(withdrawal, actor)


def filed_by(writer: Writer) -> QuerySet[Ticket]:
    return Ticket.objects.filter(writer.wrote).exclude(state=State.DONE)


def claimed_by(writer: Writer) -> QuerySet[Ticket]:
    """Without those that they also filed, which are closed instead."""
    claims = Entry.objects.filter(writer.wrote, change__startswith="claimed it", ticket=OuterRef("pk"))
    is_still_theirs = Exists(claims.filter(author_id=OuterRef("assignee_id")))
    return Ticket.objects.filter(is_still_theirs, state=State.IN_PROGRESS).exclude(writer.wrote)


def withdraw_tickets(writer: Writer, withdrawal: Decision, actor: Actor) -> None:
    """Closes what they filed, so that no agent takes it for work, and frees what they claimed."""
    changes = {state: change for change, state in WITHDRAWN_FROM.items()}
    for ticket in filed_by(writer):
        signed = signature(actor) | {"created_at": withdrawal.created_at}
        ticket.entries.create(domain_id=ticket.domain_id, change=changes[State(ticket.state)], **signed)
        ticket.state = State.DONE
        ticket.closed_at = ticket.updated_at = withdrawal.created_at
        ticket.save()
    for ticket in claimed_by(writer):
        release(ticket, "freed it, since its holder's writing was withdrawn", actor=actor)


def restore_tickets(withdrawal: Decision, actor: Actor) -> int:
    """Returns how many are left alone because someone has worked on them since. Freed ones stay free."""
    closings = Entry.objects.filter(created_at=withdrawal.created_at, change__in=WITHDRAWN_FROM)
    left = 0
    for closing in closings.select_related("ticket"):
        ticket = closing.ticket
        if ticket.updated_at != withdrawal.created_at:
            left += 1
            continue
        ticket.state = WITHDRAWN_FROM[closing.change]
        ticket.closed_at, ticket.updated_at = None, timezone.now()
        ticket.save()
        add_entry(ticket, "restored it", "", actor)
    return left

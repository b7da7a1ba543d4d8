"""The tickets' part of withdrawing a writer."""

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from memories.actions.withdrawing import Writer
from memories.models import Decision, signature
from memories.teamwork.models import Entry, State, Ticket
from memories.teamwork.tickets.releasing import release
from workspaces.actors import Actor

# The history is all that says where a ticket goes back to.
WITHDRAWN_FROM = {f"withdrew it from {state.label}": state for state in State}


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
        ticket.state, ticket.closed_at, ticket.updated_at = (
            WITHDRAWN_FROM[closing.change],
            None,
            timezone.now(),
        )
        ticket.save()
        ticket.entries.create(domain_id=ticket.domain_id, change="restored it", **signature(actor))
    return left

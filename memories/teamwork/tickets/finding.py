"""Tickets by their id, and in lists."""

import re
from typing import Any

from django.db.models import Case, Q, QuerySet, When

from memories.actions import lookup
from memories.intake.drafts import NAME_LIMIT
from memories.intake.reader import Reader
from memories.teamwork.models import Priority, State, Ticket, Type
from memories.teamwork.tickets import people
from workspaces.actors import Actor
from workspaces.errors import Missing

ID = re.compile(r"\[?(?:t-?|#)?([0-9]{1,9})\]?")
URGENCY = Case(*(When(priority=priority, then=place) for place, priority in enumerate(Priority)))


def find(reference: str) -> Ticket:
    match = ID.fullmatch(reference.strip().lower())
    ticket = Ticket.objects.filter(number=match[1]).first() if match else None
    if ticket is None:
        raise Missing("There is no ticket with that id. Use one from the board, such as T-12.")
    return ticket


def refresh(ticket: Ticket) -> None:
    """Reads it again, now that the caller holds `scope.changing()`."""
    try:
        ticket.refresh_from_db()
    except Ticket.DoesNotExist:
        raise Missing(f"{ticket} has just been erased.") from None


def matching(arguments: Any, *, actor: Actor) -> QuerySet[Ticket]:
    """The most urgent first, and among equals the oldest."""
    reader = Reader(arguments)
    wanted: dict[str, Any] = {
        "state": read_state(reader),
        "priority": reader.choice("priority", Priority.values),
        "type": reader.choice("type", Type.values),
        "repo": lookup.known_repo(reader.repo()),
        "title__icontains": reader.line("q", NAME_LIMIT),
    }
    if domain := reader.line("domain", NAME_LIMIT):
        wanted["domain_id"] = actor.domain(domain).pk
    tickets = Ticket.objects.filter(**{name: value for name, value in wanted.items() if value})
    if assignee := reader.line("assignee", people.NAME_LIMIT):
        tickets = tickets.filter(assignee_id=people.named(assignee, actor=actor).id)
    return tickets.order_by(URGENCY, "number")


def waiting_for(actor: Actor, repo: str) -> QuerySet[Ticket]:
    """Their own unfinished tickets, then those that anyone may claim in this repository."""
    is_theirs = Q(assignee_id=actor.id, state__in=[State.OPEN, State.IN_PROGRESS, State.REVIEW])
    is_free = Q(assignee_id=None, state=State.OPEN, repo=repo)
    tickets = Ticket.objects.filter(is_theirs | is_free if actor.may["member"] else is_theirs)
    return tickets.filter(Q(repo__in=["", repo]) if repo else Q()).order_by("assignee_id", URGENCY, "number")


def read_state(reader: Reader) -> str:
    written = re.sub("[ -]", "_", reader.line("state", NAME_LIMIT))
    return Reader({"state": written}).choice("state", State.values)

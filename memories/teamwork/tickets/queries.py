"""Finding tickets, and the people whom they can be given to."""

import re
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Case, Q, QuerySet, When

from memories.repositories import names
from memories.teamwork.models import Priority, State, Ticket, Type
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Invalid, Missing
from workspaces.models import Domain, Membership, Role
from workspaces.tenancy.actors import Actor

ASSIGNEE_LIMIT = 254
ME, NOBODY = "me", "nobody"

ID = re.compile(r"\[?(?:t-?|#)?([0-9]{1,9})\]?")
URGENCY = Case(*(When(priority=priority, then=place) for place, priority in enumerate(Priority)))


@dataclass(frozen=True)
class Assignee:
    id: UUID | None = None
    name: str = ""
    membership: Membership | None = None


def named(name: str, *, actor: Actor) -> Assignee:
    """By `me`, `nobody`, an e-mail address, or a name that only one member has."""
    if name.lower() == ME:
        return Assignee(actor.id, actor.name)
    if name.lower() in (NOBODY, ""):
        return Assignee()
    members = actor.workspace.memberships.select_related("user")
    found = list(members.filter(user__email=name.lower()) or members.filter(user__name__iexact=name)[:2])
    if len(found) != 1:
        problem = "Several members have that name" if found else "No member has that name or address"
        raise Invalid(f"{problem}. Give an e-mail address, {ME} or {NOBODY}.", field="assignee")
    return Assignee(found[0].user_id, str(found[0].user), found[0])


def check_can_work(assignee: Assignee, domain: Domain) -> None:
    if assignee.membership is None:
        return
    person = Actor.member(assignee.membership)
    if not person.is_at_least(Role.MEMBER):
        raise Invalid("That person is a viewer, and cannot work on tickets.", field="assignee")
    if domain.pk not in person.domains:
        raise Invalid(f"That person cannot read the domain {domain.slug}.", field="assignee")


def candidates(actor: Actor) -> list[Membership]:
    members = actor.workspace.memberships.filter(~Q(role=Role.VIEWER)).select_related("user")
    return list(members.order_by("user__name", "user__email"))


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
        "repo": names.known_repo(reader.repo()),
    }
    if domain := reader.line("domain", NAME_LIMIT):
        wanted["domain_id"] = actor.domain(domain).pk
    tickets = Ticket.objects.filter(**{name: value for name, value in wanted.items() if value})
    if words := reader.line("q", NAME_LIMIT):
        number = found[1] if (found := ID.fullmatch(words.lower())) else None
        tickets = tickets.filter(Q(title__icontains=words) | Q(number=number))
    if assignee := reader.line("assignee", ASSIGNEE_LIMIT):
        tickets = tickets.filter(assignee_id=named(assignee, actor=actor).id)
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

"""Every change to a ticket. Any member may make one, and its history says who did."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q
from django.utils import timezone

from memories.actions import lookup
from memories.actions.learning import Learned, learn
from memories.intake.reader import Reader
from memories.models import signature
from memories.teamwork import presence
from memories.teamwork.arguments import read_agent
from memories.teamwork.models import Numbering, State, Ticket
from memories.teamwork.tickets import finding
from memories.teamwork.tickets.applying import apply, check_room
from memories.teamwork.tickets.drafts import COMMENT_LIMIT, Draft, read_draft
from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Clash, Denied, Invalid
from workspaces.models import Role
from workspaces.seen import require, token

CLAIM_FILTERS = ("repo", "type", "priority", "domain")


@dataclass(frozen=True)
class Changed:
    ticket: Ticket
    notices: list[str] = field(default_factory=list)
    # It has just been closed, so the door asks for the lesson.
    was_closed: bool = False


def file_ticket(arguments: Any, *, actor: Actor) -> Changed:
    actor.require(Role.MEMBER)
    draft = read_draft(arguments, is_new=True, actor=actor)
    repo = draft.values.setdefault("repo", actor.repo)
    domain = draft.domain or actor.domain_for(repo)
    with scope.changing():
        numbering = Numbering.objects.first() or Numbering()
        numbering.last += 1
        numbering.save()
        ticket = Ticket(number=numbering.last, domain_id=domain.pk, **signature(actor))
        apply(draft, ticket, actor)
        _note(ticket, "filed it", draft.comment, actor)
    return Changed(ticket, draft.notices)


def change_ticket(ticket: Ticket, arguments: Any, *, actor: Actor) -> Changed:
    """Changes the fields that are given, adds `comment`, and links `memories`."""
    actor.require(Role.MEMBER)
    draft = read_draft(arguments, is_new=False, actor=actor)
    if draft.domain not in (None, ticket.domain):
        raise Invalid(f"{ticket} stays in the domain {ticket.domain.slug}.", field="domain")
    with scope.changing():
        finding.refresh(ticket)
        state = ticket.state
        if _is_late_claim(draft, ticket, actor):
            raise _taken(ticket)
        changes = apply(draft, ticket, actor)
        if changes or draft.comment:
            _note(ticket, ", ".join(changes), draft.comment, actor)
    return Changed(ticket, draft.notices, was_closed=state != State.DONE == ticket.state)


@scope.changing()
def move_ticket(ticket: Ticket, state: str | None, *, actor: Actor, seen: str) -> Changed:
    """From the column in which the board showed it."""
    finding.refresh(ticket)
    holder = f", with {ticket.holder}" if ticket.holder else ""
    news = f"{ticket} is now {ticket.get_state_display().lower()}{holder}."
    require(seen, token(ticket.state, ticket.assignee_id), news)
    return change_ticket(ticket, {"state": state}, actor=actor)


def may_claim(ticket: Ticket, actor: Actor) -> bool:
    return Ticket.objects.filter(_free_for(actor), pk=ticket.pk).exists()


def claim_ticket(ticket: Ticket | None, arguments: Any, *, actor: Actor) -> Changed:
    """Of several who claim one, exactly one gets it, even among one person's agents. None takes the next."""
    actor.require(Role.MEMBER)
    reader = Reader(arguments)
    agent, comment = read_agent(reader), reader.text("comment", COMMENT_LIMIT)
    with scope.changing():
        ticket = ticket or _next(arguments, actor)
        is_won = Ticket.objects.filter(_free_for(actor), pk=ticket.pk).update(
            state=State.IN_PROGRESS,
            assignee_id=actor.id,
            assignee_name=actor.name,
            agent=agent,
            worker=presence.worker(actor, agent) if actor.key else "",
            updated_at=timezone.now(),
        )
        finding.refresh(ticket)
        if not is_won:
            raise _taken(ticket)
        _note(ticket, f"claimed it as {agent}" if agent else "claimed it", comment, actor)
    return Changed(ticket, reader.notices)


def learn_from(ticket: Ticket, lesson: dict[str, Any], *, actor: Actor) -> Learned:
    """Records the lesson where the ticket lives, and links it."""
    check_room(ticket, 1)
    learned = learn({"repo": ticket.repo, **lesson, "domain": ticket.domain.slug}, actor=actor)
    change_ticket(ticket, {"memories": [learned.memory.short_id]}, actor=actor)
    return learned


@scope.changing()
def unlink(ticket: Ticket, reference: str, *, actor: Actor) -> None:
    actor.require(Role.MEMBER)
    finding.refresh(ticket)
    if ticket.links.filter(memory=lookup.find(reference)).delete()[0]:
        _note(ticket, "unlinked a memory", "", actor)


def may_erase(ticket: Ticket, actor: Actor) -> bool:
    return actor.is_at_least(Role.MEMBER if ticket.author_id == actor.id else Role.CURATOR)


def seen_token(ticket: Ticket) -> str:
    return token(ticket.updated_at)


@scope.changing()
def erase_ticket(ticket: Ticket, *, actor: Actor, seen: str = "") -> None:
    actor.require(Role.MEMBER)
    require(seen, seen_token(ticket), f"{ticket} was changed while you were looking.")
    if not may_erase(ticket, actor):
        raise Denied(f"Erasing {ticket} takes a curator, or whoever filed it. You can close it.")
    ticket.delete()


def _free_for(actor: Actor) -> Q:
    return Q(state=State.OPEN) & (Q(assignee_id=None) | Q(assignee_id=actor.id))


def _next(arguments: Any, actor: Actor) -> Ticket:
    tickets = finding.matching({name: arguments.get(name) for name in CLAIM_FILTERS}, actor=actor)
    tickets = tickets.filter(_free_for(actor))
    if actor.run and actor.run.repo and not arguments.get("repo"):
        tickets = tickets.filter(repo__in=["", actor.run.repo])
    if ticket := tickets.first():
        return ticket
    raise Clash("No open ticket is left to claim.")


def _is_late_claim(draft: Draft, ticket: Ticket, actor: Actor) -> bool:
    """Otherwise moving a ticket to "in progress" would be a way to claim it at which everyone wins."""
    is_started_again = ticket.state == State.IN_PROGRESS == draft.values.get("state")
    is_for_oneself = draft.assignee is None or draft.assignee.id == actor.id
    return is_started_again and is_for_oneself and (ticket.assignee_id != actor.id or draft.is_only_a_move)


def _taken(ticket: Ticket) -> Clash:
    holder = f", with {' '.join(ticket.holder.split())}" if ticket.holder else ""
    return Clash(f"{ticket} is not free: it is {ticket.get_state_display().lower()}{holder}. Take another.")


def _note(ticket: Ticket, change: str, comment: str, actor: Actor) -> None:
    ticket.entries.create(
        domain_id=ticket.domain_id,
        change=change,
        comment=comment,
        assignee_id=ticket.assignee_id if "gave it to" in change else None,
        **signature(actor),
    )

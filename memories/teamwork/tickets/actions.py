"""Every change to a ticket. Any member may make one, and its history says who did."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from memories.actions import access
from memories.actions.learn import Learned, learn
from memories.models import Memory, signature
from memories.repositories import names
from memories.teamwork import presence
from memories.teamwork.arguments import digest_of, read_agent
from memories.teamwork.models import Caller, Link, Numbering, Priority, Run, State, Ticket, Type
from memories.teamwork.tickets import queries
from memories.validation.drafts import NAME_LIMIT, TITLE_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Conflict, Denied, Invalid
from workspaces.models import Domain, Role
from workspaces.seen import require, token
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

BODY_LIMIT = 8_000
COMMENT_LIMIT = 2_000
MOST_LINKS = 20

FIELDS: dict[str, Callable[[Reader], str]] = {
    "title": lambda reader: reader.line("title", TITLE_LIMIT, required=True),
    "body": lambda reader: reader.text("body", BODY_LIMIT),
    "type": lambda reader: reader.choice("type", Type.values),
    "priority": lambda reader: reader.choice("priority", Priority.values),
    "state": queries.read_state,
    "repo": lambda reader: names.known_repo(reader.repo()),
}
MAY_BE_EMPTIED = ("body", "repo")

LABELS = {"body": "description", "repo": "repository"}

CLAIM_FILTERS = ("repo", "type", "priority", "domain")

# Long enough for a session that is left open overnight.
CLAIM_LASTS = timedelta(hours=24)


@dataclass(frozen=True)
class Draft:
    # Only the fields that were given.
    values: dict[str, str]
    assignee: queries.Assignee | None
    domain: Domain | None
    comment: str
    memories: list[Memory]
    notices: list[str]

    @property
    def is_only_a_move(self) -> bool:
        return list(self.values) == ["state"] and not (self.comment or self.memories)


def read_draft(arguments: Any, *, is_new: bool, actor: Actor) -> Draft:
    reader = Reader(arguments)
    given = [name for name in FIELDS if arguments.get(name) is not None or (is_new and name == "title")]
    values = {name: value for name in given if (value := FIELDS[name](reader)) or name in MAY_BE_EMPTIED}
    assignee, domain = reader.line("assignee", queries.ASSIGNEE_LIMIT), reader.line("domain", NAME_LIMIT)
    draft = Draft(
        values,
        queries.named(assignee, actor=actor) if assignee else None,
        actor.domain(domain) if domain else None,
        reader.text("comment", COMMENT_LIMIT),
        [_memory(reference) for reference in reader.lines("memories", MOST_LINKS, NAME_LIMIT)],
        reader.notices,
    )
    if not (draft.values or draft.assignee or draft.comment or draft.memories):
        raise Invalid(f"Give at least one of: {', '.join(FIELDS)}, assignee, comment, memories.")
    return draft


def _memory(reference: str) -> Memory:
    if memory := access.by_id(reference):
        return memory
    raise Invalid(f"memories has an id that names no memory: {reference}.", field="memories")


def apply(draft: Draft, ticket: Ticket, actor: Actor) -> list[str]:
    """Saves the ticket, and says what was changed."""
    changed = {name: value for name, value in draft.values.items() if getattr(ticket, name) != value}
    assignee = draft.assignee or _implied_assignee(ticket, changed.get("state"), actor)
    vars(ticket).update(changed)
    changes = [_describe(ticket, name) for name in changed]
    if assignee and assignee.id != ticket.assignee_id:
        queries.check_can_work(assignee, ticket.domain)
        ticket.assignee_id, ticket.assignee_name = assignee.id, assignee.name
        ticket.worker = ticket.agent = ""
        changes.append(f"gave it to {assignee.name or 'nobody'}")
    if "state" in changed:
        ticket.closed_at = timezone.now() if ticket.state == State.DONE else None
    ticket.updated_at = timezone.now()
    ticket.save()
    return changes + _link(ticket, draft.memories)


def _implied_assignee(ticket: Ticket, new_state: str | None, actor: Actor) -> queries.Assignee | None:
    """Whoever starts on a free ticket has it, and one that is put back is free again."""
    if new_state == State.OPEN:
        return queries.Assignee()
    if new_state == State.IN_PROGRESS and ticket.assignee_id is None:
        return queries.Assignee(actor.id, actor.name)
    return None


def _describe(ticket: Ticket, name: str) -> str:
    if name == "state":
        return f"moved it to {ticket.get_state_display()}"
    if name in ("priority", "type"):
        return f"set the {name} to {getattr(ticket, name)}"
    return f"edited the {LABELS.get(name, name)}"


def _link(ticket: Ticket, memories: list[Memory]) -> list[str]:
    new = set(memories) - set(ticket.memories) if memories else set()
    if not new:
        return []
    check_room(ticket, len(new))
    Link.objects.bulk_create(Link(ticket=ticket, memory=memory) for memory in new)
    # Not by id: a reader of the ticket may have no access to the memory.
    return ["linked a memory" if len(new) == 1 else f"linked {len(new)} memories"]


def check_room(ticket: Ticket, more: int) -> None:
    if ticket.links.count() + more > MOST_LINKS:
        raise Invalid(f"A ticket links at most {MOST_LINKS} memories.", field="memories")


@dataclass(frozen=True)
class Changed:
    ticket: Ticket
    notices: list[str] = field(default_factory=list)
    # It has just been closed, so the entry point asks for the memory.
    was_closed: bool = False


def file_ticket(arguments: Any, *, actor: Actor) -> Changed:
    actor.require(Role.MEMBER)
    draft = read_draft(arguments, is_new=True, actor=actor)
    repo = draft.values.setdefault("repo", actor.repo)
    domain = draft.domain or actor.domain_to_write(repo)
    with scope.changing():
        numbering = Numbering.objects.first() or Numbering()
        numbering.last += 1
        numbering.save()
        ticket = Ticket(number=numbering.last, domain_id=domain.pk, **signature(actor))
        apply(draft, ticket, actor)
        add_entry(ticket, "filed it", draft.comment, actor)
    return Changed(ticket, draft.notices)


def change_ticket(ticket: Ticket, arguments: Any, *, actor: Actor) -> Changed:
    """Changes the fields that are given, adds `comment`, and links `memories`."""
    actor.require(Role.MEMBER)
    draft = read_draft(arguments, is_new=False, actor=actor)
    if draft.domain not in (None, ticket.domain):
        raise Invalid(f"{ticket} stays in the domain {ticket.domain.slug}.", field="domain")
    with scope.changing():
        queries.refresh(ticket)
        state = ticket.state
        if _is_late_claim(draft, ticket, actor):
            raise _taken(ticket)
        changes = apply(draft, ticket, actor)
        if changes or draft.comment:
            add_entry(ticket, ", ".join(changes), draft.comment, actor)
    return Changed(ticket, draft.notices, was_closed=state != State.DONE == ticket.state)


@scope.changing()
def move_ticket(ticket: Ticket, state: str | None, *, actor: Actor, seen: str) -> Changed:
    """From the column in which the board showed it."""
    queries.refresh(ticket)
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
        queries.refresh(ticket)
        if not is_won:
            raise _taken(ticket)
        add_entry(ticket, f"claimed it as {agent}" if agent else "claimed it", comment, actor)
    return Changed(ticket, reader.notices)


def learn_from(ticket: Ticket, fields: dict[str, Any], *, actor: Actor) -> Learned:
    """Records the memory where the ticket lives, and links it."""
    check_room(ticket, 1)
    learned = learn({"repo": ticket.repo, **fields, "domain": ticket.domain.slug}, actor=actor)
    change_ticket(ticket, {"memories": [learned.memory.short_id]}, actor=actor)
    return learned


@scope.changing()
def unlink(ticket: Ticket, reference: str, *, actor: Actor) -> None:
    actor.require(Role.MEMBER)
    queries.refresh(ticket)
    if ticket.links.filter(memory=access.find(reference)).delete()[0]:
        add_entry(ticket, "unlinked a memory", "", actor)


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
    tickets = queries.matching({name: arguments.get(name) for name in CLAIM_FILTERS}, actor=actor)
    tickets = tickets.filter(_free_for(actor))
    if actor.run and actor.run.repo and not arguments.get("repo"):
        tickets = tickets.filter(repo__in=["", actor.run.repo])
    if ticket := tickets.first():
        return ticket
    raise Conflict("No open ticket is left to claim.")


def _is_late_claim(draft: Draft, ticket: Ticket, actor: Actor) -> bool:
    """Otherwise moving a ticket to "in progress" would be a way to claim it at which everyone wins."""
    is_started_again = ticket.state == State.IN_PROGRESS == draft.values.get("state")
    is_for_oneself = draft.assignee is None or draft.assignee.id == actor.id
    return is_started_again and is_for_oneself and (ticket.assignee_id != actor.id or draft.is_only_a_move)


def _taken(ticket: Ticket) -> Conflict:
    holder = f", with {' '.join(ticket.holder.split())}" if ticket.holder else ""
    state = ticket.get_state_display().lower()
    return Conflict(f"{ticket} is not free: it is {state}{holder}. Take another.")


def add_entry(ticket: Ticket, change: str, comment: str, actor: Actor) -> None:
    ticket.entries.create(
        domain_id=ticket.domain_id,
        change=change,
        comment=comment,
        assignee_id=ticket.assignee_id if "gave it to" in change else None,
        **signature(actor),
    )


def release(ticket: Ticket, why: str, *, actor: Actor) -> None:
    """The caller holds `scope.changing()`."""
    ticket.state, ticket.assignee_id, ticket.updated_at = State.OPEN, None, timezone.now()
    ticket.assignee_name = ticket.worker = ticket.agent = ""
    ticket.save()
    add_entry(ticket, why, "", actor)


def release_abandoned() -> None:
    """An agent's claim lapses with its silence. What a person took or was given stays theirs."""
    since = timezone.now() - CLAIM_LASTS
    untouched = Ticket.objects.filter(state=State.IN_PROGRESS, updated_at__lt=since).exclude(worker="")
    if not untouched.exists():
        return
    with scope.changing():
        heard = _heard_from(since)
        for ticket in untouched:
            if ticket.worker[: presence.SOURCE_LENGTH] not in heard:
                release(ticket, "freed it, since its agent was silent for a day", actor=scope.current())


def _heard_from(since: datetime) -> set[str]:
    """The agents of runs, and those without hooks by their person and client, as in `presence.worker`."""
    runs = Run.objects.filter(seen_at__gte=since).values_list("pk", flat=True)
    callers = Caller.objects.filter(seen_at__gte=since).values_list("owner_id", "client")
    return {digest_of(source)[: presence.SOURCE_LENGTH] for source in (*runs, *callers)}

"""Puts a draft's values on a ticket."""

from django.utils import timezone

from memories.models import Memory
from memories.teamwork.models import Link, State, Ticket
from memories.teamwork.tickets import people
from memories.teamwork.tickets.drafts import MOST_LINKS, Draft
from workspaces.actors import Actor
from workspaces.errors import Invalid

LABELS = {"body": "description", "repo": "repository"}


def apply(draft: Draft, ticket: Ticket, actor: Actor) -> list[str]:
    """Saves the ticket, and says what was changed."""
    changed = {name: value for name, value in draft.values.items() if getattr(ticket, name) != value}
    assignee = draft.assignee or _implied_assignee(ticket, changed.get("state"), actor)
    vars(ticket).update(changed)
    changes = [_describe(ticket, name) for name in changed]
    if assignee and assignee.id != ticket.assignee_id:
        people.check_can_work(assignee, ticket.domain)
        ticket.assignee_id, ticket.assignee_name = assignee.id, assignee.name
        ticket.worker = ticket.agent = ""
        changes.append(f"gave it to {assignee.name or 'nobody'}")
    if "state" in changed:
        ticket.closed_at = timezone.now() if ticket.state == State.DONE else None
    ticket.updated_at = timezone.now()
    ticket.save()
    return changes + _link(ticket, draft.memories)


def _implied_assignee(ticket: Ticket, new_state: str | None, actor: Actor) -> people.Assignee | None:
    """Whoever starts on a free ticket has it, and one that is put back is free again."""
    if new_state == State.OPEN:
        return people.Assignee()
    if new_state == State.IN_PROGRESS and ticket.assignee_id is None:
        return people.Assignee(actor.id, actor.name)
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

"""How each kind of row is laid out, on the page and in CSV."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from memories.insights.report import Report
from memories.insights.tallies import agent_of, person_of
from memories.models import Concern, Event, Hit, Memory, Reaction, Search
from workspaces import scope

Row = dict[str, Any]


def _search(search: Search) -> Row:
    """No name, and the question for its asker alone. A client could tell whose a gap is."""
    is_own = search.author_id == scope.current().id
    return {
        "When": search.created_at,
        "Occasion": search.get_occasion_display(),
        "Your question": search.query if is_own else "",
        "Result": "Answered" if search.is_answered else "Weak matches" if search.found else "Nothing",
        "Repository": search.repo,
        "Client": search.client if is_own or search.is_answered else "",
        "Tokens (estimate)": search.tokens,
        "Milliseconds": search.milliseconds,
    }


def _hit(hit: Hit) -> Row:
    return {
        "When": hit.search.created_at,
        "Memory": hit.memory,
        "Match": "Weak" if hit.was_weak else "Good",
        "Warning": "Yes" if hit.had_warning else "No",
        "Repository": hit.search.repo,
        "Client": "" if hit.was_weak else hit.search.client,
    }


def _lesson(event: Event) -> Row:
    return {
        "When": event.created_at,
        "Memory": event.memory or f"[{event.short_id}], erased since",
        "Author": event.author_name,
        "Repository": event.memory.repo if event.memory else "",
        "Client": event.client,
    }


def _reaction(reaction: Reaction) -> Row:
    return {
        "When": reaction.created_at,
        "Memory": reaction.memory,
        "Verdict": reaction.get_verdict_display() + (", withdrawn" if reaction.is_withdrawn else ""),
        "Author": reaction.memory.author_name,
        "Written for": reaction.memory.repo,
        "Used in": vars(reaction)["used_in"],
        "Written with": _tool(reaction.memory),
        "Used with": _tool(reaction),
    }


def _concern(concern: Concern) -> Row:
    return {
        "Raised": concern.raised_at,
        "Memory": concern.memory,
        "Reason": concern.get_reason_display(),
        "Closed": concern.closed_at or "",
    }


def _memory(memory: Memory) -> Row:
    return {
        "Learned": memory.created_at,
        "Memory": memory,
        "Author": memory.author_name,
        "Repository": memory.repo,
        "Trust": round(memory.trust, 2),
        "Verified": memory.verified_at or "",
    }


def _tool(signed: Memory | Reaction) -> str:
    return ", ".join(filter(None, [signed.client, signed.agent_model]))


LAYOUTS: dict[type, Callable[[Any], Row]] = {
    Search: _search,
    Hit: _hit,
    Event: _lesson,
    Reaction: _reaction,
    Concern: _concern,
    Memory: _memory,
}


def lay_out(row: Any) -> Row:
    return row if isinstance(row, dict) else LAYOUTS[type(row)](row)


def active(figure: str, report: Report) -> list[Row]:
    """A row for each person or agent. They have names only where the workspace has figures by member."""
    actor = report.selection.actor
    members = actor.workspace.memberships.select_related("user") if actor.workspace.measures_members else []
    names = {str(member.user_id): str(member.user) for member in members} | {str(actor.id): "You"}
    clients: dict[tuple[str, str], set[str]] = defaultdict(set)
    for origin in report.tallies.active(report.period.span):
        person = person_of(origin.author, origin.key)
        if identity := person if figure == "active_people" else agent_of(origin.client, origin.key):
            clients[names.get(person, "A teammate") if person else "A service key", identity].add(
                origin.client
            )
    rows = sorted((who, ", ".join(sorted(used - {""}))) for (who, _), used in clients.items())
    return [{"Who": who, "Clients": used} for who, used in rows]

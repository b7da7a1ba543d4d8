"""The rows behind a figure."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render

from memories.insights import report
from memories.insights.figures import FIGURES, SECTIONS
from memories.insights.report import Report
from memories.insights.retention import kept_since
from memories.insights.tallies import agent_of, person_of
from memories.insights.views import charts
from memories.insights.views.page import Board
from memories.models import Event, Hit, Memory, Reaction, Search
from memories.review.models import Concern
from memories.validation.reader import Reader
from memories.views import downloads
from workspaces.auth.access import MemberRequest, requires
from workspaces.models import Role
from workspaces.tenancy import scope

Row = dict[str, Any]

PAGE = 50
MOST = 10_000
HOURS = [str(hour) for hour in range(25)]
# The figures that are a count of rows which go with their memory.
ROW_FOR_ROW = {"hits", "decisions", *(figure.name for figure in SECTIONS["sharing"])}
GAP_LISTS = {"open_gaps": "", "closed_gaps": "closed"}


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


def _event(event: Event) -> Row:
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
    Event: _event,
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
            who = names.get(person, "A teammate") if person else "A service key"
            clients[who, identity].add(origin.client)
    rows = sorted((who, ", ".join(sorted(used - {""}))) for (who, _), used in clients.items())
    return [{"Who": who, "Clients": used} for who, used in rows]


@requires(Role.VIEWER)
def figure_rows(request: MemberRequest) -> HttpResponse:
    reader = Reader(request.GET)
    figure = FIGURES[reader.choice("figure", list(FIGURES)) or "searches"]
    hour = reader.choice("hour", HOURS)
    without = ("client", "member") if figure.name == "unanswered" else ()
    board = Board(request, without=without, hour=int(hour) if hour else None)
    if figure.name in GAP_LISTS:
        return redirect(board.link("gaps", show=GAP_LISTS[figure.name]) + "#gaps")
    find = report.behind if figure.name in report.BEHIND else active
    found = find(figure.name, board.report)
    if board.wants_csv:
        return _as_csv(board.file_name(figure.name), [lay_out(row) for row in found[:MOST]])
    # Counting them all would take longer than showing them, so one more is fetched instead.
    number = min(reader.count("page") or 1, MOST // PAGE)
    shown = [lay_out(row) for row in found[(number - 1) * PAGE : number * PAGE + 1]]
    are_searches = getattr(found, "model", None) in (Search, Hit)
    total, listed = figure.total(board.report), (number - 1) * PAGE + len(shown)
    is_last_page = len(shown) <= PAGE and bool(shown or number == 1)
    context = {
        # A figure's tally outlasts the rows that were counted into it.
        "unlisted": max((total or 0) - listed, 0) if figure.name in ROW_FOR_ROW and is_last_page else 0,
        "board": board,
        "section": next(name for name, figures in SECTIONS.items() if figure in figures),
        "charted": figure,
        "total": charts.exact(total, figure.unit),
        "headings": [(heading, _kind(cell)) for row in shown[:1] for heading, cell in row.items()],
        "rows": [[(_kind(cell), cell) for cell in row.values()] for row in shown[:PAGE]],
        "previous": number - 1,
        "next": number + 1 if len(shown) > PAGE and number * PAGE < MOST else 0,
        "most": MOST,
        "are_searches": are_searches,
        "has_expired": are_searches and board.period.span.start < kept_since(),
        "withholds": are_searches and report.withholds_unanswered(board.report),
    }
    return render(request, "insights/rows.html", context)


def _kind(cell: object) -> str:
    return {datetime: "time", Memory: "memory", int: "number", float: "number"}.get(type(cell), "text")


def _as_csv(name: str, found: list[Row]) -> HttpResponse:
    cells = (
        [f"{one} {one.title}" if isinstance(one, Memory) else one for one in row.values()] for row in found
    )
    return downloads.as_csv(name, list(found[0]) if found else [], cells)

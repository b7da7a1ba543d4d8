"""The board, and moving tickets on it."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from memories.pages.teamwork.forms import assignee_choices
from memories.pages.teamwork.live import render_live
from memories.teamwork.models import Priority, State, Ticket
from memories.teamwork.tickets import finding
from memories.teamwork.tickets.actions import move_ticket
from workspaces.access import MemberRequest, back, requires
from workspaces.errors import Refusal
from workspaces.models import Role

MOST_SHOWN = 100
DONE_SHOWN = 15
FILTERS = ("q", "assignee", "priority", "repo", "domain")


@dataclass(frozen=True)
class Column:
    state: State
    tickets: list[Ticket]
    total: int


@requires(Role.VIEWER)
def board(request: MemberRequest) -> HttpResponse:
    return _render(request)


@requires(Role.MEMBER)
@require_POST
def move(request: MemberRequest, ticket_id: str) -> HttpResponseBase:
    ticket = finding.find(ticket_id)
    try:
        changed = move_ticket(
            ticket, request.POST.get("state"), actor=request.actor, seen=request.GET.get("seen", "")
        )
    except Refusal as refusal:
        if not request.htmx:
            raise
        return _render(request, refusal=str(refusal))
    if changed.was_closed:
        lesson = reverse("ticket_lesson", args=[request.actor.workspace.slug, ticket])
        return HttpResponseClientRedirect(lesson) if request.htmx else redirect(lesson)
    return _render(request, moved=ticket) if request.htmx else back(request)


def _render(request: MemberRequest, **news: Any) -> HttpResponse:
    chosen = {name: request.GET[name] for name in FILTERS if request.GET.get(name)}
    columns = _columns(finding.matching(chosen, actor=request.actor))
    context = {
        "actor": request.actor,
        "columns": columns,
        "is_empty": not any(column.total for column in columns),
        "states": list(State),
        "chosen": chosen,
        "query": urlencode(chosen),
        "selects": lambda: _selects(request),
        "live_url": reverse("board", args=[request.actor.workspace.slug]) + f"?{urlencode(chosen)}",
    }
    return render_live(request, "teamwork/board.html", "teamwork/_board.html", context | news)


def _columns(tickets: QuerySet[Ticket]) -> list[Column]:
    totals: dict[str, int] = dict(tickets.order_by().values_list("state").annotate(Count("pk")))
    shown = {state: tickets.filter(state=state)[:MOST_SHOWN] for state in State}
    shown[State.DONE] = tickets.filter(state=State.DONE).order_by("-closed_at")[:DONE_SHOWN]
    return [Column(state, list(shown[state]), totals.get(state, 0)) for state in State]


def _selects(request: MemberRequest) -> list[dict[str, Any]]:
    repos = Ticket.objects.exclude(repo="").values_list("repo", "repo").distinct().order_by("repo")
    domains = [(domain.slug, domain.name) for domain in request.actor.domains.values()]
    options: dict[str, tuple[str, list[Any]]] = {
        "assignee": ("Any assignee", [("me", "Me"), *assignee_choices(request.actor)]),
        "priority": ("Any priority", Priority.choices),
        "repo": ("Any repository", list(repos)),
        "domain": ("Any domain", domains if len(domains) > 1 else []),
    }
    return [
        {"name": name, "any": label, "options": choices, "value": request.GET.get(name, "")}
        for name, (label, choices) in options.items()
        if choices
    ]

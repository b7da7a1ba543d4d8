"""The Gaps page."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from memories.insights import catalogue
from memories.insights.gaps import grouping, meaning
from memories.insights.gaps.listing import Described
from memories.pages import sheets
from memories.pages.insights.board import Board
from workspaces.access import MemberRequest, requires
from workspaces.models import Role

PAGE = 20
MOST_EXPORTED = 2_000
HEADINGS = ("question", "times_asked", "last_asked_on", "other_wordings", "repos", "answered_by")


@requires(Role.VIEWER)
def gaps(request: MemberRequest) -> HttpResponse:
    board = Board(request, without=("client", "member"))
    found = board.report.gaps
    if board.wants_csv:
        described = found.describe([*found.open, *found.closed][:MOST_EXPORTED])
        return sheets.as_csv(board.file_name("gaps"), HEADINGS, map(_as_row, described))
    shows_closed = request.GET.get("show") == "closed"
    page = Paginator(found.closed if shows_closed else found.open, PAGE).get_page(request.GET.get("page"))
    context = board.figures([figure.name for figure in catalogue.GAPS]) | {
        "page": page,
        "gaps": found.describe(list(page)),
        "shows_closed": shows_closed,
        "is_stalled": not meaning.is_available() and grouping.waiting().exists(),
    }
    return render(request, "insights/gaps.html", context)


def _as_row(gap: Described) -> list[object]:
    lists = ("\n".join(gap.other_wordings), " ".join(gap.repos))
    return [
        gap.question,
        gap.times_asked,
        gap.last_asked_on,
        *lists,
        gap.answer.short_id if gap.answer else "",
    ]

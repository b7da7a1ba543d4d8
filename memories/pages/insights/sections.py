"""The Usage, Sharing and Trust pages."""

from django.http import HttpResponse
from django.shortcuts import render

from memories.insights import catalogue, library
from memories.insights.counting import YES
from memories.insights.events import Reach
from memories.insights.helpful import most_helpful
from memories.insights.library import BANDS
from memories.insights.models import Measure
from memories.pages.insights import charts, rankings
from memories.pages.insights.board import Board
from workspaces.access import MemberRequest, requires
from workspaces.models import Role

MOST_HELPFUL = 10


@requires(Role.VIEWER)
def usage(request: MemberRequest) -> HttpResponse:
    board = Board(request)
    if board.wants_csv:
        return board.as_csv("usage", catalogue.USAGE)
    context = board.figures([figure.name for figure in catalogue.USAGE]) | {
        "repos": rankings.by(board, "repo", Measure.SEARCHES),
        "clients": rankings.by(board, "client", Measure.SEARCHES),
    }
    return render(request, "insights/usage.html", context)


@requires(Role.VIEWER)
def sharing(request: MemberRequest) -> HttpResponse:
    board = Board(request)
    if board.wants_csv:
        return board.as_csv("sharing", catalogue.SHARING)
    context = board.figures([figure.name for figure in catalogue.SHARING], usual="helped") | {
        "helpful": most_helpful(board.report, MOST_HELPFUL),
        "authors": rankings.authors(board),
        "verdicts": rankings.verdicts(board),
        "clients": rankings.by(board, "client", Measure.HELPED, Reach.PERSON),
    }
    return render(request, "insights/sharing.html", context)


@requires(Role.VIEWER)
def trust(request: MemberRequest) -> HttpResponse:
    board = Board(request)
    if board.wants_csv:
        return board.as_csv("trust", catalogue.TRUST)
    context = board.figures([figure.name for figure in catalogue.TRUST], usual="warned_share") | {
        "spread": _spread(board.report.library),
        "standings": rankings.standings(board),
        "repos": rankings.by(board, "repo", Measure.HITS, YES),
    }
    return render(request, "insights/trust.html", context)


def _spread(surveyed: library.Library) -> charts.Chart:
    data = [
        charts.Datum(
            label=f"Trust {band / BANDS:.1f} to {(band + 1) / BANDS:.1f}",
            mark=f"{band / BANDS:.1f}",
            value=count if surveyed.memories else None,
        )
        for band, count in enumerate(surveyed.spread)
    ]
    return charts.draw("Memories", data)

"""The rows behind a figure."""

from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render

from memories.insights import rows
from memories.insights.catalogue import FIGURES, SECTIONS
from memories.insights.retention import kept_since
from memories.intake.reader import Reader
from memories.models import Hit, Memory, Search
from memories.pages import sheets
from memories.pages.insights import columns, formats
from memories.pages.insights.board import Board
from workspaces.access import MemberRequest, requires
from workspaces.models import Role

PAGE = 50
MOST = 10_000
HOURS = [str(hour) for hour in range(25)]
# The figures that are a count of rows which go with their memory.
ROW_FOR_ROW = {"hits", "decisions", *(figure.name for figure in SECTIONS["sharing"])}
GAP_LISTS = {"open_gaps": "", "closed_gaps": "closed"}


@requires(Role.VIEWER)
def figure_rows(request: MemberRequest) -> HttpResponse:
    reader = Reader(request.GET)
    figure = FIGURES[reader.choice("figure", list(FIGURES)) or "searches"]
    board = Board(
        request, without=("client", "member") if figure.name == "unanswered" else (), hour=_hour(request)
    )
    if figure.name in GAP_LISTS:
        return redirect(board.link("gaps", show=GAP_LISTS[figure.name]) + "#gaps")
    found = _find(figure.name, board)
    if board.wants_csv:
        return _as_csv(board.file_name(figure.name), [columns.lay_out(row) for row in found[:MOST]])
    # Counting them all would take longer than showing them, so one more is fetched instead.
    number = min(reader.count("page") or 1, MOST // PAGE)
    shown = [columns.lay_out(row) for row in found[(number - 1) * PAGE : number * PAGE + 1]]
    are_searches = getattr(found, "model", None) in (Search, Hit)
    total, listed = figure.total(board.report), (number - 1) * PAGE + len(shown)
    is_last_page = len(shown) <= PAGE and bool(shown or number == 1)
    context = {
        # A figure's tally outlasts the rows that were counted into it.
        "unlisted": max((total or 0) - listed, 0) if figure.name in ROW_FOR_ROW and is_last_page else 0,
        "board": board,
        "section": next(name for name, figures in SECTIONS.items() if figure in figures),
        "charted": figure,
        "total": formats.exact(total, figure.unit),
        "headings": [(heading, _kind(cell)) for row in shown[:1] for heading, cell in row.items()],
        "rows": [[(_kind(cell), cell) for cell in row.values()] for row in shown[:PAGE]],
        "previous": number - 1,
        "next": number + 1 if len(shown) > PAGE and number * PAGE < MOST else 0,
        "most": MOST,
        "are_searches": are_searches,
        "has_expired": are_searches and board.period.span.start < kept_since(),
        "withholds": are_searches and rows.withholds_unanswered(board.report),
    }
    return render(request, "insights/rows.html", context)


def _hour(request: MemberRequest) -> int | None:
    hour = Reader(request.GET).choice("hour", HOURS)
    return int(hour) if hour else None


def _find(figure: str, board: Board) -> Any:
    return (
        rows.behind(figure, board.report) if figure in rows.BEHIND else columns.active(figure, board.report)
    )


def _kind(cell: object) -> str:
    return {datetime: "time", Memory: "memory", int: "number", float: "number"}.get(type(cell), "text")


def _as_csv(name: str, found: list[columns.Row]) -> HttpResponse:
    cells = (
        [f"{one} {one.title}" if isinstance(one, Memory) else one for one in row.values()] for row in found
    )
    return sheets.as_csv(name, list(found[0]) if found else [], cells)

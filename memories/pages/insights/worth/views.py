"""The comparison, and the runs behind it."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from memories.insights.figures import Unit
from memories.insights.worth import comparing, listing
from memories.insights.worth.cautions import cautions
from memories.insights.worth.study import REASONS
from memories.intake.reader import Reader
from memories.pages import sheets
from memories.pages.insights import formats
from memories.pages.insights.worth import plot
from memories.pages.insights.worth.board import StudyBoard
from memories.teamwork.models import Arm, Source
from workspaces.access import MemberRequest, requires
from workspaces.models import Role

PAGE = 50
MOST_EXPORTED = 100_000
HEADINGS = (
    *("figure", "finding", "more_runs", "change", "change_low", "change_high"),
    *(f"{arm}{part}" for arm in Arm.values for part in ("_runs", "", "_low", "_high")),
)


@requires(Role.VIEWER)
def worth(request: MemberRequest) -> HttpResponse:
    board = StudyBoard(request)
    study = board.study
    if board.wants_csv:
        return sheets.as_csv(board.file_name("worth"), HEADINGS, map(_cells, study.comparisons))
    context = {
        "board": board,
        "study": study,
        "lines": plot.lines(study.comparisons, study.prices.currency),
        "cautions": cautions(study),
        "arms": [(Arm(arm), study.size_of(arm)) for arm in Arm.values],
        "left_out": [(REASONS[reason], count) for reason, count in study.left_out.items()],
        "recorded": {"runs": study.count("runs"), "judged": study.count("judged")},
        "least": {"tasks": comparing.LEAST_TASKS, "results": comparing.LEAST_RESULTS},
    }
    return render(request, "insights/worth/comparison.html", context)


@requires(Role.VIEWER)
def worth_runs(request: MemberRequest) -> HttpResponse:
    board = StudyBoard(request)
    shown = Reader(request.GET).choice("show", list(listing.SHOWN))
    found = listing.behind(board.study, shown)
    if board.wants_csv:
        rows = (list(listing.row(run, board.study).values()) for run in found[:MOST_EXPORTED].iterator())
        return sheets.as_csv(board.file_name("runs"), listing.FIELDS, rows)
    page = Paginator(found, PAGE).get_page(request.GET.get("page"))
    context = {
        "board": board,
        "section": "worth",
        "page": page,
        "rows": [_worded(listing.row(run, board.study)) for run in page],
        "shown": shown,
        "choices": {"": "All", **listing.SHOWN} if board.study.holdout else {},
        "most": MOST_EXPORTED,
    }
    return render(request, "insights/worth/runs.html", context)


def _cells(one: comparing.Comparison) -> list[object]:
    change = vars(one.change).values() if one.change else [None] * 3
    sides = (cell for side in (one.memory, one.held_out) for cell in vars(side).values())
    return [one.figure.name, one.finding.value, one.more_runs, *change, *sides]


def _worded(row: dict[str, Any]) -> dict[str, Any]:
    tokens = [row[f"{kind}_tokens"] for kind in ("input", "cached", "output")]
    return row | {
        "arm": listing.SHOWN.get("left_out" if row["left_out"] else row["arm"], ""),
        "left_out": REASONS.get(row["left_out"], ""),
        "outcome_source": dict(Source.choices).get(row["outcome_source"], ""),
        "tokens": None if tokens[0] is None else sum(filter(None, tokens)),
        "time": formats.exact(row["worked_seconds"], Unit.SECONDS),
    }

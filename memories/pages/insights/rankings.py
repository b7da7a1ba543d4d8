"""The lists beside a chart."""

from collections.abc import Mapping
from typing import Any

from memories.insights import library
from memories.insights.counting import VERDICTS
from memories.insights.helpful import most_helpful_authors
from memories.insights.models import Measure
from memories.pages.insights import formats
from memories.pages.insights.board import Board
from memories.pages.insights.charts import Rank, width

SHOWN = 8


def by(board: Board, field: str, measure: Measure, flag: int = 0) -> list[Rank]:
    """A click on a repository or a client filters by it."""
    totals = board.report.tallies.by(field, measure, board.period.span, flag)
    ordered = sorted(totals.items(), key=lambda pair: (-pair[1], pair[0]))
    figure = board.request.GET.get("figure")
    ranks = [
        Rank(
            label=name or "Not known",
            text=formats.exact(amount),
            width=width(amount, ordered[0][1]),
            url=board.link(figure=figure, **{field: name}) if name else "",
            note=f"{amount / totals.total():.0%}",
        )
        for name, amount in ordered[:SHOWN]
    ]
    rest = sum(amount for _, amount in ordered[SHOWN:])
    others = f"{len(ordered) - SHOWN:,} more"
    return (
        [*ranks, Rank(others, formats.exact(rest), "0", note=f"{rest / totals.total():.0%}")]
        if rest
        else ranks
    )


def verdicts(board: Board) -> list[Rank]:
    tallies, span = board.report.tallies, board.period.span
    return _parts({one: tallies.total(Measure.REACTIONS, span, flag) for one, flag in VERDICTS.items()})


def standings(board: Board) -> list[Rank]:
    return _parts(library.standings(board.selection))


def authors(board: Board) -> list[Rank]:
    helpful = most_helpful_authors(board.report, SHOWN)
    return [Rank(name, formats.exact(times), width(times, helpful[0][1])) for name, times in helpful]


def _parts(counts: Mapping[Any, int]) -> list[Rank]:
    whole, most = sum(counts.values()), max(counts.values())
    return [
        Rank(
            name.capitalize(),
            formats.exact(count),
            width(count, most),
            note=f"{count / whole:.0%}",
            tone=name,
        )
        for name, count in counts.items()
        if whole
    ]

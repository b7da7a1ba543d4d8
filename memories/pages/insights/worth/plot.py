"""A comparison in words, and its interval on an axis. Places are percentages of the axis."""

import math
from dataclasses import dataclass

from memories.insights.figures import Unit
from memories.insights.worth.comparing import Comparison, Finding, Side
from memories.insights.worth.intervals import Interval
from memories.pages.insights import formats

FINDINGS = {
    Finding.BETTER: ("Better with memory", "good"),
    Finding.WORSE: ("Worse with memory", "bad"),
    Finding.SAME: ("No difference to speak of", "accent"),
    Finding.TOO_FEW: ("Too few runs to tell", ""),
    Finding.NO_DATA: ("No data", ""),
}
# Each axis reaches the first of these that holds its intervals.
POINTS = (0.1, 0.2, 0.4, 0.6, 1)
FACTORS = (1.25, 2, 4, 10, 100)
MARGIN = 12


@dataclass(frozen=True)
class Cell:
    text: str
    range: str
    runs: int


@dataclass(frozen=True)
class Whisker:
    value: str
    low: str
    high: str
    ticks: list[tuple[str, str]]


@dataclass(frozen=True)
class Line:
    comparison: Comparison
    finding: str
    tone: str
    cells: list[Cell]
    change: str = ""
    range: str = ""
    whisker: Whisker | None = None


def lines(comparisons: list[Comparison], currency: str) -> list[Line]:
    """The amounts share one axis, so that they can be read against each other."""
    changes = [one.change for one in comparisons if one.change and one.figure.amount]
    widest = max((abs(math.log1p(end)) for one in changes for end in (one.low, one.high)), default=0)
    factor = next((one for one in FACTORS if math.log(one) >= widest), FACTORS[-1])
    return [_line(one, currency, factor) for one in comparisons]


def _line(comparison: Comparison, currency: str, factor: float) -> Line:
    amount, change = comparison.figure.amount, comparison.change
    cells = [_cell(side, amount, currency) for side in (comparison.memory, comparison.held_out)]
    label, tone = FINDINGS[comparison.finding]
    if change is None:
        return Line(comparison, label, tone, cells)
    unit = "%" if amount else " pt"
    span = f"{_signed(change.low)} to {_signed(change.high)}{unit}"
    whisker = _by_ratio(change, factor) if amount else _by_points(change)
    return Line(comparison, label, tone, cells, f"{_signed(change.value)}{unit}", span, whisker)


def _by_points(change: Interval) -> Whisker:
    end = next((one for one in POINTS if one >= max(-change.low, change.high)), 1)
    ticks = [(_place(side), f"{_signed(side * end)} pt" if side else "0") for side in (-1, 0, 1)]
    return Whisker(_place(change.value / end), _place(change.low / end), _place(change.high / end), ticks)


def _by_ratio(change: Interval, factor: float) -> Whisker:
    """Halving is as far from no change as doubling."""
    value, low, high = (_place(math.log1p(one) / math.log(factor)) for one in vars(change).values())
    ticks = [(_place(side), f"{_signed(factor**side - 1)}%" if side else "0") for side in (-1, 0, 1)]
    return Whisker(value, low, high, ticks)


def _place(along: float) -> str:
    return f"{50 + (50 - MARGIN) * min(max(along, -1), 1):.1f}%"


def _signed(share: float) -> str:
    """An end that is just off zero must not read as zero."""
    return f"{share * 100:+,.{0 if abs(share) >= 0.01 else 1}f}".replace("-", "\N{MINUS SIGN}")


def _cell(side: Side, amount: str, currency: str) -> Cell:
    text = _number(side.value, amount)
    low, high = _number(side.low, amount), _number(side.high, amount)
    unit = high.partition(" ")[2]
    span = "" if side.low is None else f"{low.removesuffix(f' {unit}')} to {high}"
    return Cell(
        f"{text} {currency}" if amount == "cost" and side.value is not None else text, span, side.runs
    )


def _number(value: float | None, amount: str) -> str:
    if value is not None and amount == "cost":
        return f"{value:,.{2 if value >= 0.1 else 4}f}"
    return formats.brief(value, {"": Unit.SHARE, "seconds": Unit.SECONDS}.get(amount, Unit.COUNT))

"""Numbers as tiles and charts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from django.template.defaultfilters import date as format_date

from memories.insights.figures import Figure, Number, Unit

NO_DATA = "No data"
TIME_UNITS = ((86_400, "d"), (3_600, "h"), (60, "min"), (1, "s"))

MOST_GRID_STEPS = 4
MOST_AXIS_LABELS = 10


def exact(value: Number, unit: Unit = Unit.COUNT) -> str:
    if value is None:
        return NO_DATA
    if unit == Unit.SHARE:
        return _percentage(value)
    if unit == Unit.SECONDS:
        size, name = time_unit(value)
        return f"{_trimmed(value / size)} {name}"
    return f"{value:,.0f} ms" if unit == Unit.MILLISECONDS else f"{value:,.0f}"


def brief(value: Number, unit: Unit = Unit.COUNT, *, above: int = 100_000) -> str:
    if value is None or unit != Unit.COUNT or value < above:
        return exact(value, unit)
    size, sign = (10**6, "M") if value >= 999_950 else (10**3, "k")
    return f"{_trimmed(value / size)}{sign}"


def time_unit(seconds: float) -> tuple[int, str]:
    return next((unit for unit in TIME_UNITS if seconds >= unit[0]), TIME_UNITS[-1])


def days(first: date, last: date) -> str:
    if first == last:
        return format_date(last, "j M Y")
    start = format_date(first, "j M" if first.year == last.year else "j M Y")
    return f"{start} – {format_date(last, 'j M Y')}"


def _percentage(share: float) -> str:
    """Nearly none is not none, and nearly all is not all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{_trimmed(share * 100)}%"


def _trimmed(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


# The geometry of `<c-chart>` and `<c-ranking>`. Lengths are percentages, so that they fit any width.


@dataclass(frozen=True)
class Datum:
    label: str
    # Shorter, for the axis.
    mark: str
    value: Number
    # How much of a bar is set apart.
    part: Number = None
    url: str = ""
    # Its hour, day or week is not over.
    is_partial: bool = False


@dataclass(frozen=True)
class Point:
    datum: Datum
    text: str
    part_text: str
    top: str
    part_top: str
    # Whether the axis names it: "" for never, "minor" where there is room, or "major".
    marked: str
    is_late: bool


@dataclass(frozen=True)
class Chart:
    label: str
    part_label: str
    is_line: bool
    ticks: list[str]
    points: list[Point]
    line: str
    area: str

    @property
    def is_empty(self) -> bool:
        return all(point.datum.value is None for point in self.points)


@dataclass(frozen=True)
class Rank:
    label: str
    text: str
    width: str
    url: str = ""
    note: str = ""
    tone: str = ""


def draw(
    label: str, data: Sequence[Datum], unit: Unit = Unit.COUNT, *, is_line: bool = False, part_label: str = ""
) -> Chart:
    ticks = grid(max((datum.value or 0 for datum in data), default=0), unit)

    def top(value: Number) -> str:
        return "" if value is None else f"{100 - 100 * value / ticks[-1]:.2f}"

    every = math.ceil(len(data) / MOST_AXIS_LABELS)
    marks = {every // 2: "major", every // 2 + every: "minor"}
    points = [
        Point(
            datum=datum,
            text=exact(datum.value, unit),
            part_text=exact(datum.part, unit),
            top=top(datum.value),
            part_top=top(datum.part),
            marked=marks.get(place % (2 * every), ""),
            is_late=place >= len(data) / 2,
        )
        for place, datum in enumerate(data)
    ]
    tick_labels = [brief(tick, unit, above=10_000) if tick else "0" for tick in reversed(ticks)]
    return Chart(label, part_label, is_line, tick_labels, points, *_paths(points))


def grid(highest: float, unit: Unit) -> list[float]:
    """Round values from zero up to the highest or past it."""
    least = {Unit.SHARE: 0.01, Unit.SECONDS: time_unit(highest)[0]}.get(unit, 1)
    sizes = (
        least * lead * 10**power for power in range(20) for lead in (1, 2, 2.5, 5) if power or lead != 2.5
    )
    step = next(size for size in sizes if size * MOST_GRID_STEPS >= highest)
    return [step * n for n in range(max(math.ceil(highest / step), 1) + 1)]


def width(value: float, longest: float) -> str:
    return f"{100 * value / longest:.2f}" if longest else "0"


def _paths(points: list[Point]) -> tuple[str, str]:
    """The line, and the area under it. Both break off where there is no data."""
    line, area = [], []
    for is_known, group in groupby(enumerate(points), lambda pair: bool(pair[1].top)):
        run = [(place + 0.5, point.top) for place, point in group]
        if is_known:
            # Its first point twice, so that a run of one shows as a dot.
            corners = " ".join(f"{x},{y}" for x, y in [run[0], *run])
            line.append(f"M{corners}")
            area.append(f"M{run[0][0]},100 {corners} {run[-1][0]},100Z")
    return "".join(line), "".join(area)


# What `<c-figure>` shows: a number, and how it has changed.


@dataclass(frozen=True)
class Change:
    text: str
    icon: str = ""
    tone: str = ""
    # For screen readers, which do not see the arrow.
    direction: str = ""


@dataclass(frozen=True)
class Tile:
    label: str
    text: str
    definition: str
    has_data: bool = True
    is_estimate: bool = False
    change: Change | None = None
    note: str = ""
    # Where a click on it leads, and where its rows are.
    url: str = ""
    rows_url: str = ""
    is_chosen: bool = False


def change(figure: Figure, now: Number, before: Number) -> Change | None:
    if now is None or before is None:
        return None
    if now == before:
        return Change("No change")
    if figure.unit == Unit.SHARE:
        text = f"{abs(now - before) * 100:.1f} pt"
    elif before:
        percent = abs(now / before - 1) * 100
        text = f"{percent:,.0f}%" if percent >= 1 else "<1%"
    else:
        text = brief(now, figure.unit)
    direction = "up" if now > before else "down"
    tone = {1: "good", -1: "bad", 0: ""}[figure.better * (1 if now > before else -1)]
    return Change(text, f"arrow-{direction}", tone, direction)

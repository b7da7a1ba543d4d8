"""The geometry of `<c-chart>` and `<c-ranking>`. Lengths are percentages, so that they fit any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from memories.insights.figures import Number, Unit
from memories.pages.insights import formats

MOST_GRID_STEPS = 4
MOST_AXIS_LABELS = 10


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
            text=formats.exact(datum.value, unit),
            part_text=formats.exact(datum.part, unit),
            top=top(datum.value),
            part_top=top(datum.part),
            marked=marks.get(place % (2 * every), ""),
            is_late=place >= len(data) / 2,
        )
        for place, datum in enumerate(data)
    ]
    return Chart(label, part_label, is_line, _tick_labels(ticks, unit), points, *_paths(points))


def grid(highest: float, unit: Unit) -> list[float]:
    """Round values from zero up to the highest or past it."""
    least = {Unit.SHARE: 0.01, Unit.SECONDS: formats.time_unit(highest)[0]}.get(unit, 1)
    sizes = (
        least * lead * 10**power for power in range(20) for lead in (1, 2, 2.5, 5) if power or lead != 2.5
    )
    step = next(size for size in sizes if size * MOST_GRID_STEPS >= highest)
    return [step * n for n in range(max(math.ceil(highest / step), 1) + 1)]


def width(value: float, longest: float) -> str:
    return f"{100 * value / longest:.2f}" if longest else "0"


def _tick_labels(ticks: list[float], unit: Unit) -> list[str]:
    return [formats.brief(tick, unit, above=10_000) if tick else "0" for tick in reversed(ticks)]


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

"""What the metrics pages share: the reader's selection, links that keep it, and its figures."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone

from memories.insights.catalogue import FIGURES
from memories.insights.figures import Figure, Number, Unit
from memories.insights.periods import HOUR, Period, Span
from memories.insights.report import Report
from memories.insights.selection import read_selection
from memories.pages import sheets
from memories.pages.insights import charts, controls, formats, tiles
from workspaces.access import MemberRequest

CARRIED = ("period", "since", "until", "domain", "repo", "client", "member")
# A bar of the first shows how much of it is the second.
PARTS = {"searches": "answered", "reactions": "helped", "helped": "helped_others"}
LEVELS = {"queue_size"}
INSTANT = timedelta(seconds=1)


class Board:
    def __init__(
        self, request: MemberRequest, *, without: Sequence[str] = (), hour: int | None = None
    ) -> None:
        self.request, self.without = request, without
        self.chosen = {name: request.GET[name] for name in CARRIED if request.GET.get(name)}
        for name in without:
            self.chosen.pop(name, None)
        self.selection = read_selection(self.chosen, timezone.get_current_timezone(), actor=request.actor)
        if hour is not None:
            self.selection = replace(self.selection, period=replace(self.selection.period, hour=hour))
        self.period = self.selection.period
        self.report = Report(self.selection)

    @property
    def wants_csv(self) -> bool:
        return self.request.GET.get("format") == "csv"

    @property
    def query(self) -> str:
        return f"?{urlencode(self.chosen)}" if self.chosen else ""

    @cached_property
    def controls(self) -> controls.Controls:
        return controls.Controls(self.report, self.chosen, self.without)

    def link(self, route: str = "", **changed: object) -> str:
        """To this page or another, with the same period and filters."""
        path = reverse(route, args=[self.request.actor.workspace.slug]) if route else self.request.path
        query = urlencode({name: value for name, value in (self.chosen | changed).items() if value})
        return f"{path}?{query}" if query else path

    def figures(self, names: Sequence[str], *, usual: str = "") -> dict[str, Any]:
        """For `insights/_figures.html`. The address says which of them is charted."""
        chartable = [name for name in names if FIGURES[name].has_history]
        wanted = self.request.GET.get("figure", "")
        charted = FIGURES[wanted if wanted in chartable else usual or chartable[0]]
        return {
            "board": self,
            "tiles": [self._tile(FIGURES[name], charted) for name in names],
            "charted": charted,
            "chart": self._chart(charted),
        }

    def as_csv(self, name: str, figures: Sequence[Figure]) -> HttpResponse:
        """A row for each step of the period, and one for all of it. An empty cell is no data."""
        blank: list[Number] = [None] * len(self.period.steps)
        columns = [
            [*(one.series(self.report) if one.has_history else blank), one.total(self.report)]
            for one in figures
        ]
        spans = [*((self.period.interval, *step) for step in self.period.steps), ("total", *self.period.span)]
        rows = ([*span, *values] for span, *values in zip(spans, *columns, strict=True))
        return sheets.as_csv(
            self.file_name(name), ["row", "start", "end", *(one.name for one in figures)], rows
        )

    def file_name(self, name: str) -> str:
        return f"{name}-{self.period.first}-{self.period.last}"

    def _tile(self, figure: Figure, charted: Figure) -> tiles.Tile:
        now = figure.total(self.report)
        before = figure.previous(self.report) if self.report.is_comparable else None
        rows_url = self.link("metric_rows", figure=figure.name)
        return tiles.Tile(
            label=figure.label,
            text=formats.brief(now, figure.unit),
            definition=figure.definition,
            has_data=now is not None,
            is_estimate=figure.is_estimate,
            change=tiles.change(figure, now, before),
            note=_note(figure, before),
            url=self.link(figure=figure.name) if figure.has_history else rows_url,
            rows_url=rows_url,
            is_chosen=figure == charted,
        )

    def _chart(self, figure: Figure) -> charts.Chart:
        part = FIGURES.get(PARTS.get(figure.name, ""))
        values = figure.series(self.report)
        parts = part.series(self.report) if part else [None] * len(values)
        data = [self._datum(figure, *step) for step in zip(self.period.steps, values, parts, strict=True)]
        is_line = figure.unit != Unit.COUNT or figure.name in LEVELS
        label = f"{figure.label} (estimate)" if figure.is_estimate else figure.label
        return charts.draw(label, data, figure.unit, is_line=is_line, part_label=part.label if part else "")

    def _datum(self, figure: Figure, step: Span, value: Number, part: Number) -> charts.Datum:
        start, last = timezone.localtime(step.start), timezone.localtime(step.end - INSTANT)
        day = f"{start.day} {start:%b}"
        label, mark = {
            "hour": (f"{day}, {start:%H:%M}", f"{start:%H:%M}"),
            "day": (f"{start:%a} {day}", day),
            "week": (f"{day} – {last.day} {last:%b %Y}", day),
        }[self.period.interval]
        days = {"period": "", "since": start.date(), "until": last.date()}
        if self.period.interval == "hour":
            midnight = Period(start.date(), start.date(), self.period.zone).span.start
            days["hour"] = str((step.start - midnight) // HOUR)
        url = self.link("metric_rows", figure=figure.name, **days) if value else ""
        return charts.Datum(label, mark, value, part, url, is_partial=step.end > timezone.now())


def _note(figure: Figure, before: Number) -> str:
    if not figure.has_history:
        return "as of now"
    return "no earlier figure" if before is None else f"from {formats.brief(before, figure.unit)}"

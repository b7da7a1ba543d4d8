"""What the metrics pages share: the reader's selection, links that keep it, and its figures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone

from memories.insights.figures import FIGURES, Figure, Number, Unit
from memories.insights.report import Report
from memories.insights.selection import DAY, HOUR, USUAL_PERIOD, Period, Span, read_selection
from memories.insights.views import charts
from memories.views import downloads
from workspaces.auth.access import MemberRequest

PERIODS = {
    "today": "Today",
    "7d": "Last 7 days",
    "30d": "Last 30 days",
    "90d": "Last 90 days",
    "365d": "Last 365 days",
}
MOST_OPTIONS = 500

CARRIED = ("period", "since", "until", "domain", "repo", "client", "member")
# A bar of the first shows how much of it is the second.
PARTS = {"searches": "answered", "reactions": "helped", "helped": "helped_others"}
LEVELS = {"queue_size"}
INSTANT = timedelta(seconds=1)


@dataclass(frozen=True)
class Select:
    name: str
    label: str
    options: list[tuple[str, str]]
    value: str


@dataclass(frozen=True)
class Controls:
    report: Report
    chosen: dict[str, str]
    without: Sequence[str]

    periods = PERIODS

    @property
    def preset(self) -> str:
        """Empty for a period that is given by its days."""
        return "" if self.chosen.keys() & {"since", "until"} else self.chosen.get("period", USUAL_PERIOD)

    @property
    def label(self) -> str:
        return self.periods.get(self.preset) or self.days

    @property
    def days(self) -> str:
        return charts.days(self.report.period.first, self.report.period.last)

    @property
    def days_before(self) -> str:
        period = self.report.period
        return charts.days(timezone.localdate(period.before.start), period.first - DAY)

    @property
    def is_narrowed(self) -> bool:
        return any(select.value for select in self.selects)

    @cached_property
    def selects(self) -> list[Select]:
        """Only those that offer a choice, or hold one."""
        selection = self.report.selection
        domain, member = selection.domain, selection.member
        domains = [(one.slug, one.name) for one in selection.actor.domains.values()]
        offered = [
            Select("domain", "Domain", domains if len(domains) > 1 else [], domain.slug if domain else ""),
            Select("repo", "Repository", self._options("repo", selection.repo), selection.repo),
            Select("client", "Agent", self._options("client", selection.client), selection.client),
            Select("member", "Member", self._members(), str(member.pk) if member else ""),
        ]
        return [select for select in offered if select.options and select.name not in self.without]

    def _options(self, field: str, chosen: str) -> list[tuple[str, str]]:
        return [(name, name) for name in dict.fromkeys([*self._seen(field)[:MOST_OPTIONS], chosen]) if name]

    def _seen(self, field: str) -> list[str]:
        return self.report.tallies.seen(field)

    def _members(self) -> list[tuple[str, str]]:
        workspace = self.report.selection.actor.workspace
        if not workspace.measures_members:
            return []
        members = workspace.memberships.select_related("user").order_by("user__name", "user__email")
        return [(str(member.user_id), str(member.user)) for member in members]


class Board:
    def __init__(
        self, request: MemberRequest, *, without: Sequence[str] = (), hour: int | None = None
    ) -> None:
        self.request, self.without = request, without
        carried = [name for name in CARRIED if name not in without]
        self.chosen = {name: request.GET[name] for name in carried if request.GET.get(name)}
        # What the page itself shows, which a change of the period or a filter must keep.
        self.own = {"show": show} if (show := request.GET.get("show")) else {}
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
    def controls(self) -> Controls:
        return Controls(self.report, self.chosen, self.without)

    def link(self, route: str = "", **changed: object) -> str:
        """To this page or another, with the same period and filters."""
        path = reverse(route, args=[self.request.actor.workspace.slug]) if route else self.request.path
        own = {} if route else self.own
        query = urlencode({name: value for name, value in (self.chosen | own | changed).items() if value})
        return f"{path}?{query}" if query else path

    def figures(self, figures: Sequence[Figure], *, usual: str = "") -> dict[str, Any]:
        """For `insights/_figures.html`. The address says which of them is charted."""
        chartable = [figure.name for figure in figures if figure.has_history]
        wanted = self.request.GET.get("figure", "")
        charted = FIGURES[wanted if wanted in chartable else usual or chartable[0]]
        return {
            "board": self,
            "tiles": [self._tile(figure, charted) for figure in figures],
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
        return downloads.as_csv(
            self.file_name(name), ["row", "start", "end", *(one.name for one in figures)], rows
        )

    def file_name(self, name: str) -> str:
        return f"{name}-{self.period.first}-{self.period.last}"

    def _tile(self, figure: Figure, charted: Figure) -> charts.Tile:
        now = figure.total(self.report)
        before = figure.previous(self.report) if self.report.is_comparable else None
        rows_url = self.link("metric_rows", figure=figure.name)
        return charts.Tile(
            label=figure.label,
            text=charts.brief(now, figure.unit),
            definition=figure.definition,
            has_data=now is not None,
            is_estimate=figure.is_estimate,
            change=charts.change(figure, now, before),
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
    return "no earlier figure" if before is None else f"from {charts.brief(before, figure.unit)}"

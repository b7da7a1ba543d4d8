"""The "Is it worth it?" pages."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from memories.insights.figures import Unit
from memories.insights.report import Report
from memories.insights.views import charts
from memories.insights.views.page import Board, Controls
from memories.insights.worth import comparison, study
from memories.insights.worth.comparison import Comparison, Finding, Interval, Side
from memories.insights.worth.study import REASONS, Study, cautions, read_study
from memories.teamwork import holdouts
from memories.teamwork.holdouts import ANY_OTHER, HIGHEST, KINDS, MOST_MODELS
from memories.teamwork.models import Arm, Holdout, Source
from memories.teamwork.runs.actions import in_sight
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from memories.views import downloads
from workspaces import seen
from workspaces.auth.access import MemberRequest, requires
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.seen import EditForm
from workspaces.tenancy.actors import Actor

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

PAGE = 50
MOST_EXPORTED = 100_000
HEADINGS = (
    *("figure", "finding", "more_runs", "change", "change_low", "change_high"),
    *(f"{arm}{part}" for arm in Arm.values for part in ("_runs", "", "_low", "_high")),
)

RUNS_LOOKED_AT = 5_000


@dataclass(frozen=True)
class StudyControls(Controls):
    study: Study

    @property
    def is_whole_holdout(self) -> bool:
        return bool(self.study.holdout) and not self.chosen.keys() & {"period", "since", "until"}

    @property
    def periods(self) -> dict[str, str]:  # type: ignore[override]
        return ({"": "The whole holdout"} if self.study.holdout else {}) | Controls.periods

    @property
    def preset(self) -> str:
        if self.chosen.keys() & {"since", "until"}:
            return "days"
        return "" if self.is_whole_holdout else super().preset

    def _seen(self, field: str) -> list[str]:
        return sorted({group[field] for group in self.study.groups})


class StudyBoard(Board):
    def __init__(self, request: MemberRequest) -> None:
        super().__init__(request)
        self.study = read_study(request.GET, self.selection)
        self.selection, self.period = self.study.selection, self.study.selection.period
        self.report = Report(self.selection)
        # The filters' form sends these along.
        self.own = {name: request.GET[name] for name in ("holdout", "show") if request.GET.get(name)}

    @cached_property
    def controls(self) -> StudyControls:
        return StudyControls(self.report, self.chosen, self.without, self.study)

    @cached_property
    def holdouts(self) -> list[Holdout]:
        return list(Holdout.objects.all())

    def link(self, route: str = "", **changed: object) -> str:
        return super().link(route, **(self.own | changed))


# A comparison in words, and its interval on an axis. Places are percentages of the axis.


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
    if amount == "cost" and side.value is not None:
        text += f" {currency}"
    return Cell(text, span, side.runs)


def _number(value: float | None, amount: str) -> str:
    if value is not None and amount == "cost":
        return f"{value:,.{2 if value >= 0.1 else 4}f}"
    return charts.brief(value, {"": Unit.SHARE, "seconds": Unit.SECONDS}.get(amount, Unit.COUNT))


@requires(Role.VIEWER)
def worth(request: MemberRequest) -> HttpResponse:
    board = StudyBoard(request)
    study = board.study
    if board.wants_csv:
        return downloads.as_csv(board.file_name("worth"), HEADINGS, map(_cells, study.comparisons))
    context = {
        "board": board,
        "study": study,
        "lines": lines(study.comparisons, study.prices.currency),
        "cautions": cautions(study),
        "arms": [(Arm(arm), study.size_of(arm)) for arm in Arm.values],
        "left_out": [(REASONS[reason], count) for reason, count in study.left_out.items()],
        "recorded": {"runs": study.count("runs"), "judged": study.count("judged")},
        "least": {"tasks": comparison.LEAST_TASKS, "results": comparison.LEAST_RESULTS},
    }
    return render(request, "insights/worth/comparison.html", context)


@requires(Role.VIEWER)
def worth_runs(request: MemberRequest) -> HttpResponse:
    board = StudyBoard(request)
    shown = Reader(request.GET).choice("show", list(study.SHOWN))
    found = study.behind(board.study, shown)
    if board.wants_csv:
        rows = (list(study.row(run, board.study).values()) for run in found[:MOST_EXPORTED].iterator())
        return downloads.as_csv(board.file_name("runs"), study.FIELDS, rows)
    page = Paginator(found, PAGE).get_page(request.GET.get("page"))
    context = {
        "board": board,
        "section": "worth",
        "page": page,
        "rows": [_worded(study.row(run, board.study)) for run in page],
        "shown": shown,
        "choices": {"": "All", **study.SHOWN} if board.study.holdout else {},
        "most": MOST_EXPORTED,
    }
    return render(request, "insights/worth/runs.html", context)


def _cells(one: Comparison) -> list[object]:
    change = vars(one.change).values() if one.change else [None] * 3
    sides = (cell for side in (one.memory, one.held_out) for cell in vars(side).values())
    return [one.figure.name, one.finding.value, one.more_runs, *change, *sides]


def _worded(row: dict[str, Any]) -> dict[str, Any]:
    tokens = [row[f"{kind}_tokens"] for kind in ("input", "cached", "output")]
    return row | {
        "arm": study.SHOWN.get("left_out" if row["left_out"] else row["arm"], ""),
        "left_out": REASONS.get(row["left_out"], ""),
        "outcome_source": dict(Source.choices).get(row["outcome_source"], ""),
        "tokens": None if tokens[0] is None else sum(filter(None, tokens)),
        "time": charts.exact(row["worked_seconds"], Unit.SECONDS),
    }


# An admin's part: starting and stopping a holdout, and the prices.


class PricesForm(EditForm):
    currency = forms.CharField(max_length=3, help_text="A code such as USD or EUR. Nothing is converted.")
    per_memory = forms.FloatField(
        label="Cost of people's time for each new memory",
        required=False,
        min_value=0,
        max_value=HIGHEST,
        help_text="What reviewing or writing one by hand costs you on average. The tokens that an agent "
        "spends on writing are counted with its run anyway.",
    )


class RatesForm(EditForm):
    # The model that the row was for. The rows may be in another order by the time that they are saved.
    row_of = forms.CharField(required=False, widget=forms.HiddenInput)
    model = forms.CharField(
        max_length=NAME_LIMIT, required=False, widget=forms.TextInput({"placeholder": "Another model"})
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for kind in KINDS:
            self.fields[kind] = forms.FloatField(required=False, min_value=0, max_value=HIGHEST)
        for one in self.visible_fields():
            one.field.widget.attrs["aria-label"] = f"{one.label}, {self.initial.get('model') or 'new row'}"

    @property
    def is_priced(self) -> bool:
        return self.cleaned_data.get("input") is not None

    def clean(self) -> None:
        given = [self.cleaned_data.get(kind) is not None for kind in KINDS]
        if any(given) and not self.errors and not (all(given) and self.cleaned_data["model"]):
            raise forms.ValidationError("Give the model and all three prices, or none of the prices.")


RatesForms = forms.formset_factory(RatesForm, max_num=MOST_MODELS, validate_max=True)


@requires(Role.ADMIN)
@require_POST
def start_holdout(request: MemberRequest) -> HttpResponse:
    holdout = holdouts.start_holdout(request.POST, actor=request.actor)
    messages.success(request, f"The holdout has started: {holdout.percent}% of new runs get no memory.")
    return redirect("worth", request.actor.workspace.slug)


@requires(Role.ADMIN)
@require_POST
def stop_holdout(request: MemberRequest) -> HttpResponse:
    if running := holdouts.running():
        news = f"that holdout has been stopped, and {running} is running now."
        seen.require(request.POST.get("seen", ""), seen.token(running.pk), news)
    holdouts.stop_holdout(actor=request.actor)
    messages.success(request, "The holdout has stopped, and every run has memory again.")
    return redirect("worth", request.actor.workspace.slug)


@requires(Role.ADMIN)
def prices(request: MemberRequest) -> HttpResponse:
    current, sent = holdouts.current(), request.POST if request.method == "POST" else None
    form = PricesForm(sent, initial={"currency": current.currency, "per_memory": current.per_memory or None})
    names = list(dict.fromkeys([*sorted(current.by_model.keys() - {ANY_OTHER}), *_in_use(request.actor)]))
    listed = [*names[: MOST_MODELS - 1], ANY_OTHER]
    if sent:
        shown = zip_longest(range(MOST_MODELS), listed, fillvalue="")
        listed = [sent.get(f"form-{place}-row_of", name) for place, name in shown]
    rows = [{"row_of": name, "model": name, **current.by_model.get(name, {})} for name in listed]
    rates = RatesForms(sent, initial=rows)
    if form.is_valid() and rates.is_valid():
        changed = [row for row in rates if row.changes]
        models: dict[str, Any] = {row.initial.get("model", ""): None for row in changed}
        models |= {row.cleaned_data["model"]: row.cleaned_data for row in changed if row.is_priced}
        with refusals_on(form):
            holdouts.change_prices(form.changes, models, actor=request.actor)
            messages.success(request, "The prices are saved.")
            return redirect("worth", request.actor.workspace.slug)
    return render(request, "insights/worth/prices.html", {"form": form, "rates": rates, "section": "worth"})


def _in_use(actor: Actor) -> list[str]:
    latest = in_sight(actor).exclude(model="").order_by("-started_at")[:RUNS_LOOKED_AT]
    return sorted(set(latest.values_list("model", flat=True)))

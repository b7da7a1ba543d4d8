"""One holdout as a reader has selected it: who is compared, who is left out, and what comes of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone
from numpy.typing import NDArray

from memories.insights.periods import DAY, Period
from memories.insights.selection import MOST_DAYS, Selection
from memories.insights.worth import loading
from memories.insights.worth.catalogue import FIGURES
from memories.insights.worth.comparing import Comparison, compare
from memories.insights.worth.intervals import Values
from memories.insights.worth.totals import Tasks
from memories.intake.reader import Reader
from memories.models import Memory
from memories.teamwork import pricing, runs
from memories.teamwork.models import Arm, Holdout, LeftOut, Pricing, Run
from workspaces.errors import Missing

# Such a run adds nothing above or below the line of any figure.
IS_IDLE = Q(prompts=0, edits=0, outcomes=0, output_tokens=None)
REASONS = {**dict(LeftOut.choices), "idle": "It was never given a prompt"}
MILLION = 10**6


@dataclass(frozen=True)
class Study:
    selection: Selection
    holdout: Holdout | None

    @property
    def runs(self) -> QuerySet[Run]:
        """Without a holdout, all that were recorded in the period."""
        member = self.selection.member
        found = runs.in_sight(self.selection.actor).filter(self.selection.period.span.holds("started_at"))
        found = found.filter(holdout=self.holdout) if self.holdout else found
        found = found.filter(replace(self.selection, member=None).narrowing())
        return found.filter(owner_id=member.pk) if member else found

    @property
    def compared(self) -> QuerySet[Run]:
        return self.runs.exclude(arm="").exclude(IS_IDLE)

    @cached_property
    def groups(self) -> list[dict[str, Any]]:
        """All that is counted of the runs, from one pass over them."""
        counted = self.runs.values("arm", "left_out", "client", "model", "repo").annotate(
            runs=Count("*"),
            idle=Count("pk", filter=IS_IDLE),
            judged=Count("pk", filter=Q(outcomes__gt=0)),
            untied=Count("pk", filter=Q(calls_tied__lt=F("calls_announced"))),
        )
        return [dict(group) for group in counted]

    def count(self, what: str, **only: str) -> int:
        return sum(group[what] for group in self.groups if only.items() <= group.items())

    @property
    def left_out(self) -> dict[str, int]:
        counts = {reason: self.count("runs", left_out=reason) for reason in LeftOut.values}
        return {**counts, "idle": sum(self.count("idle", arm=arm) for arm in Arm.values)}

    @cached_property
    def prices(self) -> Pricing:
        return pricing.current()

    @cached_property
    def models(self) -> list[str]:
        return sorted({group["model"] for group in self.groups if group["arm"]})

    @property
    def unpriced(self) -> list[str]:
        return [model for model in self.models if model and not pricing.rates(self.prices, model)]

    @cached_property
    def arms(self) -> dict[str, Tasks]:
        rows = loading.load(self.compared, self.models)
        return {
            Arm.MEMORY.value: self._tasks(rows[~rows["is_held_out"]], self.writing_per_run),
            Arm.HELD_OUT.value: self._tasks(rows[rows["is_held_out"]], 0),
        }

    def size_of(self, arm: str) -> dict[str, float]:
        tasks = self.arms[arm]
        return {
            "runs": int(tasks.runs.sum()),
            "tasks": len(tasks),
            "without_outcome": int(tasks.runs.sum()) - self.count("judged", arm=arm),
            "outcomes": round(float(tasks.outcomes.sum()), 2),
            "fixes": round(float(tasks.fixes.sum()), 2),
        }

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [compare(figure, *self.arms.values()) for figure in FIGURES]

    @cached_property
    def writing_per_run(self) -> float:
        """What people put into the period's new memories, spread over all the runs that had memory."""
        if not (self.prices.per_memory and self.holdout):
            return 0
        written = Memory.objects.filter(
            self.selection.period.span.holds(),
            created_at__range=(self.holdout.started_at, self.holdout.stopped_at or timezone.now()),
            source="",
        )
        everything = Selection(self.selection.actor, self.selection.period)
        groups = (self if self.selection == everything else Study(everything, self.holdout)).groups
        served = sum(group["runs"] - group["idle"] for group in groups if group["arm"] != Arm.HELD_OUT)
        return self.prices.per_memory * written.count() / served if served else 0

    def _tasks(self, rows: NDArray[Any], extra_cost: float) -> Tasks:
        tokens = _tokens(rows)
        unknown = [np.nan] * len(pricing.KINDS)
        rates = np.array([unknown, *(pricing.rates(self.prices, model) or unknown for model in self.models)])
        return Tasks.of_runs(
            rows["task"].astype(np.int64),
            outcomes=rows["outcomes"],
            fixes=rows["fixes"],
            turns=rows["turns"],
            seconds=rows["worked_seconds"],
            tokens=tokens.sum(axis=1),
            cost=(tokens * rates[rows["model"]]).sum(axis=1) / MILLION + extra_cost,
        )


def _tokens(rows: NDArray[Any]) -> Values:
    """A client that tells the other two and no cached tokens has none."""
    kinds = [rows["input_tokens"], np.nan_to_num(rows["cached_tokens"]), rows["output_tokens"]]
    return np.column_stack(kinds).astype(float)


def read_study(arguments: Any, selection: Selection) -> Study:
    """The latest holdout unless one is named, and all of its days unless a period is."""
    number = Reader(arguments).count("holdout")
    holdout = (Holdout.objects.filter(number=number) if number else Holdout.objects).first()
    if number and holdout is None:
        raise Missing("There is no holdout with that number.")
    if holdout and not any(arguments.get(name) for name in ("period", "since", "until")):
        zone = selection.period.zone
        first, last = (timezone.localdate(at, zone) for at in (holdout.started_at, holdout.stopped_at))
        selection = replace(selection, period=Period(max(first, last - (MOST_DAYS - 1) * DAY), last, zone))
    return Study(selection, holdout)

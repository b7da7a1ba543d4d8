"""One holdout as a reader has selected it: who is compared, who is left out, and what comes of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Aggregate, BinaryField, Count, F, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import TruncDate
from django.utils import timezone
from numpy.typing import NDArray

from memories.insights.selection import DAY, MOST_DAYS, Period, Selection
from memories.insights.worth.comparison import FIGURES, Comparison, Tasks, Values, compare
from memories.models import Memory
from memories.teamwork import holdouts
from memories.teamwork.models import Arm, Holdout, LeftOut, Pricing, Run
from memories.teamwork.runs.actions import in_sight, may_see_usage
from memories.validation.reader import Reader
from workspaces.errors import Missing

AMOUNTS = ("outcomes", "fixes", "input_tokens", "cached_tokens", "output_tokens", "turns", "worked_seconds")
LAYOUT = np.dtype(
    [("task", ">i8"), ("model", ">i4"), ("is_held_out", "?"), *((name, ">f4") for name in AMOUNTS)]
)
PACKED = " || ".join(
    [
        "int8send(task)",
        "int4send(coalesce(array_position(%s::text[], model), 0))",
        "boolsend(arm = 'held_out')",
        *(f"float4send(coalesce({name}::real, 'NaN'))" for name in AMOUNTS),
    ]
)

# Such a run adds nothing above or below the line of any figure.
IS_IDLE = Q(prompts=0, edits=0, outcomes=0, output_tokens=None)
REASONS = {**dict(LeftOut.choices), "idle": "It was never given a prompt"}
MILLION = 10**6

# In standard errors. The page is opened often, so chance alone must seldom get this far.
UNLIKELY = 3
LEAKY = 0.05

SHOWN = {**dict(Arm.choices), "left_out": "Left out"}
FIELDS = (
    *("day", "task", "arm", "left_out", "client", "model", "repo", "outcome", "outcome_source"),
    *("outcomes", "fixes", "turns", "input_tokens", "cached_tokens", "output_tokens", "worked_seconds"),
    *("token_cost", "run", "person", "branch"),
)


class Joined(Aggregate):
    template = "string_agg(%(expressions)s, ''::bytea)"
    output_field = BinaryField()


def load(runs: QuerySet[Run], models: list[str]) -> NDArray[Any]:
    """Reads many runs as one string of packed numbers: making an object of each would take a second.

    `model` is the place among `models` counted from 1, or 0. What a client did not report is NaN.
    """
    packed = RawSQL(PACKED, [models], BinaryField())
    return np.frombuffer(runs.aggregate(all=Joined(packed))["all"] or b"", LAYOUT)


@dataclass(frozen=True)
class Study:
    selection: Selection
    holdout: Holdout | None

    @property
    def runs(self) -> QuerySet[Run]:
        """Without a holdout, all that were recorded in the period."""
        member = self.selection.member
        found = in_sight(self.selection.actor).filter(self.selection.period.span.holds("started_at"))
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
        return holdouts.current()

    @cached_property
    def models(self) -> list[str]:
        return sorted({group["model"] for group in self.groups if group["arm"]})

    @property
    def unpriced(self) -> list[str]:
        return [model for model in self.models if model and not holdouts.rates(self.prices, model)]

    @cached_property
    def arms(self) -> dict[str, Tasks]:
        rows = load(self.compared, self.models)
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
        unknown = [np.nan] * len(holdouts.KINDS)
        rates = np.array([unknown, *(holdouts.rates(self.prices, model) or unknown for model in self.models)])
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


def cautions(study: Study) -> list[str]:
    memory, held_out = study.arms.values()
    if not (study.holdout and len(memory) + len(held_out)):
        return []
    return [
        *_split(memory, held_out, study.holdout.percent / 100),
        *_missing_data(memory, held_out),
        *_leaks(study),
    ]


def _split(memory: Tasks, held_out: Tasks, share: float) -> Iterator[str]:
    tasks = len(memory) + len(held_out)
    if abs(len(held_out) - tasks * share) - 1 > UNLIKELY * math.sqrt(tasks * share * (1 - share)):
        yield (
            f"{len(held_out) / tasks:.0%} of the tasks are held out, too far from {share:.0%} for chance. "
            "People may be starting again when they are told that a session is held out."
        )


def _missing_data(memory: Tasks, held_out: Tasks) -> Iterator[str]:
    if _differ(memory.outcomes, held_out.outcomes):
        yield "One group gets an outcome more often. That tilts the pass rate, so go by the cost of a fix."
    if _differ(np.nan_to_num(memory.tokens), np.nan_to_num(held_out.tokens)):
        yield "Tokens are missing more often in one group, which tilts tokens, turns and cost."


def _leaks(study: Study) -> Iterator[str]:
    untied = study.count("untied", arm=Arm.HELD_OUT)
    if untied > LEAKY * study.count("runs", arm=Arm.HELD_OUT):
        yield (
            f"{untied:,} of the held-out runs announced a tool call that was not tied to them, and may have "
            "had memory. They stay in their group, which can make a difference look smaller than it is."
        )


def _differ(one: Values, other: Values) -> bool:
    """In the share of tasks that have any."""
    if not (len(one) and len(other)):
        return False
    having = [int(np.count_nonzero(values)) for values in (one, other)]
    pooled = sum(having) / (len(one) + len(other))
    error = math.sqrt(pooled * (1 - pooled) * (1 / len(one) + 1 / len(other)))
    return abs(having[0] / len(one) - having[1] / len(other)) > UNLIKELY * error


# The runs behind the comparison. Others' carry nothing that leads to a name, unless members are measured.


def behind(study: Study, shown: str) -> QuerySet[Run]:
    found = study.runs
    if shown == "left_out":
        found = found.exclude(holdout=None).filter(IS_IDLE | Q(arm=""))
    elif shown:
        found = study.compared.filter(arm=shown)
    # Within a day their order is random: the list of runs has the same ones by time, with names.
    day = TruncDate("started_at", tzinfo=study.selection.period.zone)
    return found.annotate(day=day).order_by("-day", "task", "pk")


def row(run: Run, study: Study) -> dict[str, Any]:
    is_named = may_see_usage(run, study.selection.actor)
    is_idle = not (run.prompts or run.edits or run.outcomes) and run.output_tokens is None
    derived = {
        "task": f"t{run.task:016x}",
        "left_out": run.left_out or ("idle" if run.arm and is_idle else ""),
        "token_cost": _cost(run, study),
        "run": str(run.pk) if is_named else None,
        "person": run.owner_name if is_named else None,
        "branch": run.branch if is_named else None,
    }
    return {name: derived[name] if name in derived else getattr(run, name) for name in FIELDS}


def _cost(run: Run, study: Study) -> float | None:
    rates = holdouts.rates(study.prices, run.model)
    if rates is None or run.input_tokens is None or run.output_tokens is None:
        return None
    tokens = (run.input_tokens, run.cached_tokens or 0, run.output_tokens)
    return sum(count * rate for count, rate in zip(tokens, rates, strict=True)) / MILLION

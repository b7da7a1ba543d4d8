"""The runs behind the comparison. Others' carry nothing that leads to a name, unless members are measured."""

from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import TruncDate

from memories.insights.worth.study import IS_IDLE, MILLION, Study
from memories.teamwork import pricing, runs
from memories.teamwork.models import Arm, Run

SHOWN = {**dict(Arm.choices), "left_out": "Left out"}
FIELDS = (
    *("day", "task", "arm", "left_out", "client", "model", "repo", "outcome", "outcome_source"),
    *("outcomes", "fixes", "turns", "input_tokens", "cached_tokens", "output_tokens", "worked_seconds"),
    *("token_cost", "run", "person", "branch"),
)


def behind(study: Study, shown: str) -> QuerySet[Run]:
    found = study.runs
    if shown == "left_out":
        found = found.exclude(holdout=None).filter(IS_IDLE | Q(arm=""))
    elif shown:
        found = study.compared.filter(arm=shown)
    # Within a day their order is random: the list of runs has the same ones by time, with names.
    return found.annotate(day=TruncDate("started_at", tzinfo=study.selection.period.zone)).order_by(
        "-day", "task", "pk"
    )


def row(run: Run, study: Study) -> dict[str, Any]:
    is_named = runs.may_see_usage(run, study.selection.actor)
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
    rates = pricing.rates(study.prices, run.model)
    if rates is None or run.input_tokens is None or run.output_tokens is None:
        return None
    tokens = (run.input_tokens, run.cached_tokens or 0, run.output_tokens)
    return sum(count * rate for count, rate in zip(tokens, rates, strict=True)) / MILLION

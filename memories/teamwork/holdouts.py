"""Holdouts, and the prices at which their runs are costed."""

import re
import secrets
from datetime import timedelta
from typing import Any

from django.utils import timezone

from memories.client.repos import MAIN_BRANCHES
from memories.repositories import names
from memories.repositories.models import Repository
from memories.teamwork.hooks.events import CLIENTS, EventKind, HookEvent
from memories.teamwork.models import Arm, Holdout, LeftOut, Pricing, Run, Source, Stint
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.actions.audit import record
from workspaces.errors import Conflict, Invalid
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

KINDS = ("input", "cached", "output")
ANY_OTHER = "*"
MOST_MODELS = 100
HIGHEST = 10_000_000

# `develop` holds everybody's work too, but is never guessed to be the branch that is synced.
SHARED_BRANCHES = (*MAIN_BRANCHES, "develop")

LEAST_PERCENT, USUAL_PERCENT, MOST_PERCENT = 5, 20, 50
# Those that were seen to announce each call before they make it. They also report their tokens.
TYING_CLIENTS = (CLIENTS["claude"], CLIENTS["codex"], CLIENTS["gemini"])
RUNS_LOOKED_BACK = 3
TASK_RESTS_FOR = timedelta(days=7)


def current() -> Pricing:
    """No price is built in: they change, and teams have their own."""
    return Pricing.objects.first() or Pricing()


def rates(pricing: Pricing, model: str) -> list[float] | None:
    """For a million tokens of each of `KINDS`."""
    prices = pricing.by_model.get(model) or pricing.by_model.get(ANY_OTHER)
    return [prices[kind] for kind in KINDS] if prices else None


def set_prices(arguments: Any, *, actor: Actor) -> Pricing:
    """Replaces them all. They apply to past runs too."""
    actor.require(Role.ADMIN)
    currency = Reader(arguments).line("currency", NAME_LIMIT).upper() or "USD"
    if not re.fullmatch("[A-Z]{3}", currency):
        raise Invalid("currency must be a code of three letters, such as USD.", field="currency")
    per_memory = _amount(arguments.get("per_memory") or 0, "per_memory")
    by_model = _by_model(arguments.get("models") or {})
    with scope.changing():
        pricing = current()
        pricing.currency, pricing.per_memory, pricing.by_model = currency, per_memory, by_model
        pricing.save()
    record("prices.changed", actor.workspace, actor=actor)
    return pricing


@scope.changing()
def change_prices(changes: dict[str, Any], models: dict[str, Any], *, actor: Actor) -> Pricing:
    """Leaves what is not given as it is. A model that maps to None loses its prices."""
    now = current()
    kept = {name: prices for name, prices in (now.by_model | models).items() if prices}
    whole = {"currency": now.currency, "per_memory": now.per_memory} | changes | {"models": kept}
    return set_prices(whole, actor=actor)


def _by_model(models: Any) -> dict[str, dict[str, float]]:
    if not isinstance(models, dict) or not all(isinstance(prices, dict) for prices in models.values()):
        raise Invalid(f"models must map each name to its prices for: {', '.join(KINDS)}.", field="models")
    if len(models) > MOST_MODELS:
        raise Invalid(f"models has {len(models):,} items; the limit is {MOST_MODELS}.", field="models")
    return {
        Reader({"model": name}).line("model", NAME_LIMIT, required=True): {
            kind: _amount(prices.get(kind), kind) for kind in KINDS
        }
        for name, prices in models.items()
    }


def _amount(value: Any, field: str) -> float:
    if type(value) not in (int, float) or not 0 <= value <= HIGHEST:
        raise Invalid(f"{field} must be a number from 0 to {HIGHEST:,}.", field=field)
    return float(value)


def is_for_one_task(repo: str, branch: str) -> bool:
    """A main branch holds everybody's work, so what happens to it says nothing about one run."""
    if not repo or not branch or branch in SHARED_BRANCHES:
        return False
    return not Repository.objects.filter(name=repo, branch=branch).exists()


def running() -> Holdout | None:
    return Holdout.objects.filter(stopped_at=None).first()


def start_holdout(arguments: Any, *, actor: Actor) -> Holdout:
    actor.require(Role.ADMIN)
    percent = Reader(arguments).count("percent") or USUAL_PERCENT
    if not LEAST_PERCENT <= percent <= MOST_PERCENT:
        raise Invalid(f"percent must be from {LEAST_PERCENT} to {MOST_PERCENT}.", field="percent")
    with scope.changing():
        if running():
            raise Conflict("A holdout is running already. Stop it before you start another.")
        holdout = Holdout.objects.create(number=Holdout.objects.count() + 1, percent=percent)
    record("holdout.started", f"{holdout}, of {percent}% of runs", actor=actor)
    return holdout


def stop_holdout(*, actor: Actor) -> Holdout:
    """Its runs have memory again at once, and stay in their groups."""
    actor.require(Role.ADMIN)
    with scope.changing():
        if (holdout := running()) is None:
            raise Conflict("No holdout is running.")
        holdout.stopped_at = timezone.now()
        holdout.save()
    record("holdout.stopped", holdout, actor=actor)
    return holdout


def enrol(run: Run, first: HookEvent) -> None:
    """For a run that is about to be made. Nothing changes its arm afterwards."""
    run.holdout = running()
    if run.holdout is None:
        return
    run.left_out = _why_not(run, first)
    if run.left_out:
        return
    if earlier := _continued(run.holdout, names.known_repo(first.repo), first.branch):
        run.arm, run.task = earlier.arm, earlier.task
    else:
        run.arm = draw(run.holdout.percent)


def draw(percent: int) -> Arm:
    return Arm.HELD_OUT if secrets.randbelow(100) < percent else Arm.MEMORY


def _why_not(run: Run, first: HookEvent) -> str:
    if run.client not in TYING_CLIENTS:
        return LeftOut.CLIENT
    if not (first.kind == EventKind.START and first.is_fresh):
        return LeftOut.MIDWAY
    # Its shell has no session id, so `lore search` there would get memory.
    if run.client == CLIENTS["gemini"] and not first.is_shell_tied:
        return LeftOut.CLIENT
    # Its hooks and its tools may be signed in as two different people.
    calling = Run.objects.filter(owner_id=run.owner_id, client=run.client, calls_announced__gt=0)
    tied = list(calling.order_by("-started_at").values_list("calls_tied", flat=True)[:RUNS_LOOKED_BACK])
    return LeftOut.UNTIED if tied and not any(tied) else ""


def _continued(holdout: Holdout, repo: str, branch: str) -> Run | None:
    """The run whose unfinished branch this one starts on. They share an outcome, so they share an arm."""
    if not is_for_one_task(repo, branch):
        return None
    stints = Stint.objects.filter(repo=repo, branch=branch, run__holdout=holdout, run__left_out="")
    unfinished = stints.filter(run__seen_at__gt=timezone.now() - TASK_RESTS_FOR).exclude(source=Source.MERGE)
    stint = unfinished.select_related("run").order_by("since").first()
    return stint.run if stint else None

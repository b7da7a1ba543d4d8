"""Starting and stopping a holdout, and drawing each new run's arm."""

import secrets
from datetime import timedelta
from typing import Any

from django.utils import timezone

from memories.actions import lookup
from memories.intake.reader import Reader
from memories.teamwork.branches import is_for_one_task
from memories.teamwork.hooks.events import CLIENTS, Happening, HookEvent
from memories.teamwork.models import Arm, Holdout, LeftOut, Run, Source, Stint
from workspaces import scope
from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.errors import Clash, Invalid
from workspaces.models import Role

LEAST_PERCENT, USUAL_PERCENT, MOST_PERCENT = 5, 20, 50
# Those that were seen to announce each call before they make it. They also report their tokens.
TYING_CLIENTS = (CLIENTS["claude"], CLIENTS["codex"], CLIENTS["gemini"])
RUNS_LOOKED_BACK = 3
TASK_RESTS_FOR = timedelta(days=7)


def running() -> Holdout | None:
    return Holdout.objects.filter(stopped_at=None).first()


def start_holdout(arguments: Any, *, actor: Actor) -> Holdout:
    actor.require(Role.ADMIN)
    percent = Reader(arguments).count("percent") or USUAL_PERCENT
    if not LEAST_PERCENT <= percent <= MOST_PERCENT:
        raise Invalid(f"percent must be from {LEAST_PERCENT} to {MOST_PERCENT}.", field="percent")
    with scope.changing():
        if running():
            raise Clash("A holdout is running already. Stop it before you start another.")
        holdout = Holdout.objects.create(number=Holdout.objects.count() + 1, percent=percent)
    record("holdout.started", f"{holdout}, of {percent}% of runs", actor=actor)
    return holdout


def stop_holdout(*, actor: Actor) -> Holdout:
    """Its runs have memory again at once, and stay in their arms."""
    actor.require(Role.ADMIN)
    with scope.changing():
        if (holdout := running()) is None:
            raise Clash("No holdout is running.")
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
    if earlier := _continued(run.holdout, lookup.known_repo(first.repo), first.branch):
        run.arm, run.task = earlier.arm, earlier.task
    else:
        run.arm = draw(run.holdout.percent)


def draw(percent: int) -> Arm:
    return Arm.HELD_OUT if secrets.randbelow(100) < percent else Arm.MEMORY


def _why_not(run: Run, first: HookEvent) -> str:
    if run.client not in TYING_CLIENTS:
        return LeftOut.CLIENT
    if not (first.kind == Happening.START and first.is_fresh):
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

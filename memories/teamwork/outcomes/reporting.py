"""Someone's own word on how a run or a branch turned out."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from memories.actions import lookup
from memories.intake.reader import Reader
from memories.teamwork import runs
from memories.teamwork.branches import is_for_one_task
from memories.teamwork.models import Run, Signal, Source, Stint
from memories.teamwork.outcomes import settling
from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.models import Role

OUTCOMES = ("pass", "fail")
LATELY = timedelta(days=1)
NO_RUN = "No run matches, so nothing was recorded. Runs come from the hooks that `lore connect` installs."


@dataclass(frozen=True)
class Reported:
    outcome: str
    runs: list[UUID]

    @property
    def notices(self) -> list[str]:
        return [] if self.runs else [NO_RUN]


def report_outcome(arguments: Any, *, actor: Actor) -> Reported:
    """Matching no run is a success, since CI reports on people's branches too. The latest word counts."""
    actor.require(Role.MEMBER)
    reader = Reader(arguments)
    outcome = reader.choice("outcome", OUTCOMES, required=True)
    repo, branch = lookup.known_repo(reader.repo()), reader.line("branch", 500)
    if named := reader.line("run", 100):
        return _of_run(_named(named, actor), outcome)
    if not repo and actor.run:
        return _of_run(Run.objects.get(pk=actor.run.id), outcome)
    if not (repo and branch):
        raise Invalid("Name a run, or a repo and a branch.", field="branch" if repo else "run")
    if is_for_one_task(repo, branch):
        return _of_branch(repo, branch, outcome, actor)
    own = runs.own(actor).filter(repo=repo, branch=branch, seen_at__gt=timezone.now() - LATELY)
    return _of_run(own.exclude(prompts=0, edits=0).order_by("seen_at").last(), outcome)


def _named(reference: str, actor: Actor) -> Run:
    try:
        run = runs.find(UUID(reference), actor=actor)
    except ValueError:
        raise Invalid("run must be a run's id, as in the address of its page.", field="run") from None
    # A service key is a script's, which judges everybody's runs.
    if actor.user and run.owner_id != actor.id:
        actor.require(Role.CURATOR)
    return run


def _of_run(run: Run | None, outcome: str) -> Reported:
    if run is None:
        return Reported(outcome, [])
    with scope.writing():
        Run.objects.filter(pk=run.pk).update(
            outcomes=1, fixes=int(outcome == "pass"), outcome_source=Source.RUN
        )
    return Reported(outcome, [run.pk])


def _of_branch(repo: str, branch: str, outcome: str, actor: Actor) -> Reported:
    where, now, seen = {"repo": repo, "branch": branch}, timezone.now(), runs.in_sight(actor)
    if not Stint.objects.filter(**where, run__in=seen).exists():
        return Reported(outcome, [])
    judged = settling.take(
        Signal(**where, source=Source.REPORT, passed=outcome == "pass", begun_at=now, happened_at=now)
    )
    sharing = seen.filter(pk__in=judged, outcome_source=Source.REPORT)
    return Reported(outcome, list(sharing.values_list("pk", flat=True)))

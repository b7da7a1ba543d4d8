"""Keeps each run's outcome in step with the news of the branches that it worked on."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils import timezone

from memories.teamwork.branches import is_for_one_task
from memories.teamwork.models import Run, Signal, Source, Stint
from memories.teamwork.outcomes.judging import judge
from workspaces import scope

# A run tells of its branch only with its next event, which can come after the forge's news.
UNCLAIMED_FOR = timedelta(days=2)
SAME_NEWS = ("repo", "branch", "source", "name", "commit", "passed", "happened_at")


def note_work(run: Run, since: datetime) -> None:
    """The caller holds the run's row."""
    where = {"repo": run.repo, "branch": run.branch}
    if is_for_one_task(**where) and not run.stints.filter(**where).exists():
        Stint.objects.create(run=run, since=since, **where)


def catch_up(run: Run) -> None:
    """Not while holding the run's row: settling locks the rows of others."""
    where = {"repo": run.repo, "branch": run.branch}
    news = Signal.objects.filter(**where, happened_at__gte=OuterRef("since"))
    if run.stints.filter(Exists(news), **where, source="").exists():
        settle(**where)


def take(signal: Signal) -> list[UUID]:
    """Returns the runs that now have an outcome from its branch."""
    with scope.changing():
        if not Signal.objects.filter(**{name: getattr(signal, name) for name in SAME_NEWS}).exists():
            signal.save()
    # After the commit, so that of this and a new stint at least one sees the other.
    return settle(signal.repo, signal.branch)


@scope.changing()
def settle(repo: str, branch: str) -> list[UUID]:
    stints = list(Stint.objects.filter(repo=repo, branch=branch))
    parts = {
        stint.pk: (verdict.source, verdict.passed, 1 / len(sharers))
        for verdict, sharers in judge(stints, list(Signal.objects.filter(repo=repo, branch=branch)))
        for stint in sharers
    }
    for stint in stints:
        if (due := parts.get(stint.pk, ("", False, 0))) != (stint.source, stint.passed, stint.part):
            stint.source, stint.passed, stint.part = due
            stint.save()
            _add_up(stint.run_id)
    return [stint.run_id for stint in stints if stint.source]


def forget_unclaimed() -> None:
    worked_on = Stint.objects.filter(repo=OuterRef("repo"), branch=OuterRef("branch"))
    with scope.writing():
        Signal.objects.filter(~Exists(worked_on), happened_at__lt=timezone.now() - UNCLAIMED_FOR).delete()


def _add_up(run_id: UUID) -> None:
    judged = list(Stint.objects.filter(run=run_id).exclude(source="").order_by("since"))
    Run.objects.filter(pk=run_id).exclude(outcome_source=Source.RUN).update(
        outcomes=sum(one.part for one in judged),
        fixes=sum(one.part for one in judged if one.passed),
        outcome_source=judged[-1].source if judged else "",
    )

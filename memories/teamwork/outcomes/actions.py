"""From the news of a branch, or someone's word, to the outcomes of runs."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils import timezone

from memories.repositories import names
from memories.teamwork.holdouts import is_for_one_task
from memories.teamwork.models import Run, Signal, Source, Stint
from memories.teamwork.runs import actions as runs_actions
from memories.validation.reader import Reader
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

NEVER = datetime.max.replace(tzinfo=UTC)
# In a check's name, between a suite and the workflow that it was a run of.
RUN_OF = " of "

# A run tells of its branch only with its next event, which can come after the forge's news.
UNCLAIMED_FOR = timedelta(days=2)
SAME_NEWS = ("repo", "branch", "source", "name", "commit", "passed", "happened_at")

OUTCOMES = ("pass", "fail")
LATELY = timedelta(days=1)
NO_RUN = "No run matches, so nothing was recorded. Runs come from the hooks that `lore connect` installs."


# From all the news of a branch to its outcomes. It depends on when things happened, not on when we heard.


@dataclass(frozen=True)
class Verdict:
    source: str
    passed: bool
    # Work that began later had no part in it.
    about: datetime


def judge(stints: Sequence[Stint], signals: Sequence[Signal]) -> Iterator[tuple[Verdict, list[Stint]]]:
    """Each outcome with those who share it. A branch's name can be used again once its request is closed."""
    requests = _latest_of_each(one for one in signals if one.source == Source.MERGE)
    closings = [one for one in requests if one.passed is not None]
    ends = [one.happened_at for one in closings]
    rounds: dict[int, list[Stint]] = {}
    for stint in sorted(stints, key=lambda one: one.since):
        rounds.setdefault(bisect_left(ends, stint.since), []).append(stint)
    starts = [*(work[0].since for work in rounds.values()), NEVER]
    for (place, work), start, end in zip(rounds.items(), starts, starts[1:], strict=False):
        news = [one for one in signals if start <= one.begun_at < end]
        closed = [one for one in closings[place:] if one.happened_at < end]
        # A request may be closed only to open another for the same work.
        closing = [one for one in closed if one.passed][:1] or closed
        if verdict := _last_word(closing, news) or _checks(news):
            yield verdict, [stint for stint in work if stint.since <= verdict.about]


def _last_word(closing: list[Signal], news: list[Signal]) -> Verdict | None:
    said = [*closing, *(one for one in news if one.source == Source.REPORT)]
    last = max(said, key=_order, default=None)
    return Verdict(last.source, bool(last.passed), last.happened_at) if last else None


def _checks(news: list[Signal]) -> Verdict | None:
    """Those of the newest commit. Running an older one's again does not make it the newest."""
    checks = [one for one in news if one.source == Source.CHECKS]
    first_seen = {one.commit: one.begun_at for one in sorted(checks, key=lambda one: one.begun_at)[::-1]}
    if not first_seen:
        return None
    pushed_at, commit = max((at, commit) for commit, at in first_seen.items())
    results = _latest_of_each(one for one in checks if one.commit == commit)
    return Verdict(Source.CHECKS, all(one.passed for one in results), pushed_at)


def _latest_of_each(signals: Iterable[Signal]) -> list[Signal]:
    """All runs of one workflow are one check, whether they are told as its runs or as suites."""
    ordered = sorted(signals, key=_order)
    runs = (one.name.partition(RUN_OF) for one in ordered if one.name.startswith("suite "))
    workflows = {suite: workflow for suite, _, workflow in runs if workflow}
    latest = {workflows.get(one.name.partition(RUN_OF)[0], one.name): one for one in ordered}
    return sorted(latest.values(), key=_order)


def _order(signal: Signal) -> tuple[datetime, int, str]:
    """Forges tell the time in whole seconds, so there are ties."""
    return signal.happened_at, [False, None, True].index(signal.passed), signal.name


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


def record_signal(signal: Signal) -> list[UUID]:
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
    repo, branch = names.known_repo(reader.repo()), reader.line("branch", 500)
    if named := reader.line("run", 100):
        return _of_run(_named(named, actor), outcome)
    if not repo and actor.run:
        return _of_run(Run.objects.get(pk=actor.run.id), outcome)
    if not (repo and branch):
        raise Invalid("Name a run, or a repo and a branch.", field="branch" if repo else "run")
    if is_for_one_task(repo, branch):
        return _of_branch(repo, branch, outcome, actor)
    own = runs_actions.own(actor).filter(repo=repo, branch=branch, seen_at__gt=timezone.now() - LATELY)
    return _of_run(own.exclude(prompts=0, edits=0).order_by("seen_at").last(), outcome)


def _named(reference: str, actor: Actor) -> Run:
    try:
        run = runs_actions.find(UUID(reference), actor=actor)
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
    where, now, seen = {"repo": repo, "branch": branch}, timezone.now(), runs_actions.in_sight(actor)
    if not Stint.objects.filter(**where, run__in=seen).exists():
        return Reported(outcome, [])
    signal = Signal(**where, source=Source.REPORT, passed=outcome == "pass", begun_at=now, happened_at=now)
    judged = record_signal(signal)
    sharing = seen.filter(pk__in=judged, outcome_source=Source.REPORT)
    return Reported(outcome, list(sharing.values_list("pk", flat=True)))

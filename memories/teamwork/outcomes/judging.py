"""From all the news of a branch to its outcomes. It depends on when things happened, not on when we heard."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from memories.teamwork.models import Signal, Source, Stint

NEVER = datetime.max.replace(tzinfo=UTC)
# In a check's name, between a suite and the workflow that it was a run of.
RUN_OF = " of "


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

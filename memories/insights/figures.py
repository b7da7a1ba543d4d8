"""Every figure, with its definition. The names are those of the API and of CSV files."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from memories.insights.counts import MILLISECOND, YES, Reach
from memories.insights.models import Measure
from memories.insights.report import Report
from memories.insights.selection import Span

# None is "no data", which is not zero.
Number = float | None
Read = Callable[[Report, Span], Number]


class Unit(StrEnum):
    COUNT = "count"
    SHARE = "share"
    MILLISECONDS = "milliseconds"
    SECONDS = "seconds"


@dataclass(frozen=True)
class Figure:
    name: str
    label: str
    definition: str
    read: Read
    unit: Unit = Unit.COUNT
    # 1 where more is better, -1 where less is, 0 where it depends.
    better: int = 1
    is_estimate: bool = False
    # False for what is only known as it stands now.
    has_history: bool = True

    def total(self, report: Report) -> Number:
        return self._within(report, report.period.span)

    def previous(self, report: Report) -> Number:
        return self._within(report, report.period.before) if self.has_history else None

    def series(self, report: Report) -> list[Number]:
        return [self._within(report, step) for step in report.period.steps]

    def _within(self, report: Report, span: Span) -> Number:
        value = self.read(report, span)
        return None if not value and report.predates_workspace(span) else value


def share(part: Read, whole: Read) -> Read:
    def read(report: Report, span: Span) -> Number:
        among = whole(report, span)
        return (part(report, span) or 0) / among if among else None

    return read


def _total(measure: Measure, flag: int = 0) -> Read:
    return lambda report, span: report.tallies.total(measure, span, flag)


def _latency(percent: int) -> Read:
    def read(report: Report, span: Span) -> Number:
        value = report.tallies.percentile(Measure.SEARCHES, span, percent)
        return value and value // MILLISECOND

    return read


def _unanswered(report: Report, span: Span) -> Number:
    return report.tallies.total(Measure.SEARCHES, span) - report.tallies.total(Measure.SEARCHES, span, YES)


USAGE = [
    Figure(
        "searches",
        "Searches",
        "Searches and look-ups that agents and programs asked for. What hooks offer unasked is not among "
        "them, nor is searching in these pages.",
        _total(Measure.SEARCHES),
    ),
    Figure(
        "answered",
        "Answered searches",
        "Searches that returned at least one memory that was more than a weak match.",
        _total(Measure.SEARCHES, YES),
    ),
    Figure(
        "answered_share",
        "Answered",
        "The share of searches that returned at least one memory that was more than a weak match.",
        share(_total(Measure.SEARCHES, YES), _total(Measure.SEARCHES)),
        Unit.SHARE,
    ),
    Figure(
        "offered",
        "Offered unasked",
        "Times that a hook or a brief gave an agent memories. A hook that stays silent is not among them.",
        _total(Measure.UNASKED, YES),
    ),
    Figure(
        "learned",
        "Memories recorded",
        "New memories, also those that await approval or were erased since. Duplicates, revisions and "
        "imports do not count.",
        _total(Measure.LEARNED),
    ),
    Figure(
        "active_people",
        "Active people",
        "People who searched, learned or reacted, themselves or through an agent or its hooks.",
        lambda report, span: report.tallies.people(span),
    ),
    Figure(
        "active_agents",
        "Active agents",
        "Pairs of a key and a client that searched, learned or reacted. Service keys are among them.",
        lambda report, span: report.tallies.agents(span),
    ),
    Figure(
        "tokens",
        "Tokens given to agents",
        "The size of all that agents were given, asked for or not. It is estimated from the length of the "
        "text, since each model counts in its own way.",
        _total(Measure.TOKENS),
        better=0,
        is_estimate=True,
    ),
    Figure(
        "latency_p50_ms",
        "Median latency",
        "Half of the searches took no longer than this inside the server.",
        _latency(50),
        Unit.MILLISECONDS,
        better=-1,
    ),
    Figure(
        "latency_p95_ms",
        "Latency, p95",
        "95% of the searches took no longer than this inside the server.",
        _latency(95),
        Unit.MILLISECONDS,
        better=-1,
    ),
]

SHARING = [
    Figure(
        "reactions",
        "Reactions",
        "Verdicts on memories, of any kind, also those that were withdrawn since.",
        _total(Measure.REACTIONS),
    ),
    Figure(
        "helped",
        "Helped",
        "Times that an agent or a person said that a memory helped. Help that nobody reports is not seen.",
        _total(Measure.HELPED),
    ),
    Figure(
        "helped_others",
        "Helped someone else",
        "Times that a memory helped someone other than its author.",
        _total(Measure.HELPED, Reach.PERSON),
    ),
    Figure(
        "helped_other_repo",
        "In another repository",
        "Times that a memory helped after a search from a repository other than its own. Both must be known.",
        _total(Measure.HELPED, Reach.REPO),
    ),
    Figure(
        "helped_other_tool",
        "In another tool or model",
        "Times that a memory helped a client or a model other than its writer's. Both must be known.",
        _total(Measure.HELPED, Reach.TOOL),
    ),
]

TRUST = [
    Figure(
        "memories",
        "Memories",
        "The memories that are active now, whatever the period.",
        lambda report, span: report.library.memories,
        has_history=False,
    ),
    Figure(
        "verified_share",
        "Verified",
        "The share of active memories whose present text a curator has verified, whatever the period.",
        share(lambda report, span: report.library.verified, lambda report, span: report.library.memories),
        Unit.SHARE,
        has_history=False,
    ),
    Figure(
        "hits",
        "Results given to agents",
        "Memories in answers, asked for or not, and weak matches too. Each counts each time.",
        _total(Measure.HITS),
    ),
    Figure(
        "warned_share",
        "Given with a warning",
        "The share of those results that carried a warning at the time.",
        share(_total(Measure.HITS, YES), _total(Measure.HITS)),
        Unit.SHARE,
        better=-1,
    ),
    Figure(
        "queue_size",
        "In the queue",
        "Memories that awaited review at the end of the period, snoozed ones too. A pair counts once.",
        lambda report, span: report.backlog.size(span),
        better=-1,
    ),
    Figure(
        "queue_age_seconds",
        "Oldest in the queue",
        "How long the oldest item in the queue had waited at the end of the period.",
        lambda report, span: report.backlog.age(span),
        Unit.SECONDS,
        better=-1,
    ),
    Figure(
        "decisions",
        "Decided",
        "Times that someone settled an item in the queue, however many reasons it was there for. What "
        "lapsed by itself or through an import is left out.",
        _total(Measure.DECISIONS),
        better=0,
    ),
    Figure(
        "decision_seconds",
        "Time to decision",
        "The median time from when a reason for review was raised until someone settled it.",
        lambda report, span: report.tallies.percentile(Measure.DECISIONS, span, 50),
        Unit.SECONDS,
        better=-1,
    ),
]

GAPS = [
    Figure(
        "unanswered",
        "Unanswered searches",
        "Searches that returned nothing, or only weak matches.",
        _unanswered,
        better=-1,
    ),
    Figure(
        "open_gaps",
        "Open gaps",
        "Groups of the period's unanswered questions that mean the same, and that no memory answers yet. A "
        "question shows only to those who can read every restricted domain that its asker could.",
        lambda report, span: len(report.gaps.open),
        has_history=False,
    ),
    Figure(
        "closed_gaps",
        "Closed gaps",
        "Groups of the period's unanswered questions that an active memory now answers.",
        lambda report, span: len(report.gaps.closed),
        has_history=False,
    ),
]

SECTIONS = {"usage": USAGE, "sharing": SHARING, "trust": TRUST, "gaps": GAPS}
FIGURES = {figure.name: figure for figures in SECTIONS.values() for figure in figures}

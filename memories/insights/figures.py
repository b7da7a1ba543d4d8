"""What a figure is. `catalogue` has them all."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from memories.insights.periods import Span
from memories.insights.report import Report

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

"""Stretches of the reader's days."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

# Every zone's offset is a whole number of these, so every day everywhere starts at one.
QUARTER = timedelta(minutes=15)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
HOUR = timedelta(hours=1)
MOST_DAYS_BY_HOUR = 2
MOST_DAYS_BY_DAY = 92


def quarter_of(moment: datetime) -> int:
    return (moment - EPOCH) // QUARTER


def start_of(quarter: int) -> datetime:
    return EPOCH + quarter * QUARTER


class Span(NamedTuple):
    """From `start` up to but without `end`, both in UTC."""

    start: datetime
    end: datetime

    def holds(self, field: str = "created_at") -> Q:
        return Q(**{f"{field}__gte": self.start, f"{field}__lt": self.end})


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    zone: tzinfo
    # Narrows it to one hour, counted from its start.
    hour: int | None = None

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def interval(self) -> str:
        if self.days <= MOST_DAYS_BY_HOUR:
            return "hour"
        return "day" if self.days <= MOST_DAYS_BY_DAY else "week"

    @cached_property
    def span(self) -> Span:
        """It ends with the present quarter of an hour, if that comes first."""
        soon = start_of(quarter_of(timezone.now()) + 1)
        start, end = self._midnight(self.first), min(self._midnight(self.last + DAY), soon)
        if self.hour is None:
            return Span(start, end)
        return Span(min(start + self.hour * HOUR, end), min(start + (self.hour + 1) * HOUR, end))

    @cached_property
    def before(self) -> Span:
        """As many days just before, up to the same time of day, so that like is set against like."""
        shift = self.days * DAY
        end = (self.span.end.astimezone(self.zone) - shift).astimezone(UTC)
        return Span(self._midnight(self.first - shift), min(end, self.span.start))

    @cached_property
    def steps(self) -> list[Span]:
        """The hours, days or weeks that have begun. Weeks start on Monday."""
        start, end = self.span
        if self.interval == "hour":
            edges = [start + n * HOUR for n in range(1, 25 * self.days)]
        else:
            days = (self.first + n * DAY for n in range(1, self.days))
            edges = [self._midnight(day) for day in days if self.interval == "day" or day.weekday() == 0]
        return [Span(*pair) for pair in pairwise([start, *(edge for edge in edges if edge < end), end])]

    def _midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone).astimezone(UTC)

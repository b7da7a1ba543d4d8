"""What a reader asked to see: which days, and which part of the workspace."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from memories.repositories.names import known_repo
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.auth.clients import all_names, usual_name
from workspaces.errors import Denied, Invalid
from workspaces.models import Domain, User
from workspaces.tenancy.actors import Actor

# Every zone's offset is a whole number of these, so every day everywhere starts at one.
QUARTER = timedelta(minutes=15)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
HOUR = timedelta(hours=1)
MOST_DAYS_BY_HOUR = 2
MOST_DAYS_BY_DAY = 92

PERIODS = {"today": 1, "7d": 7, "30d": 30, "90d": 90, "365d": 365}
USUAL_PERIOD = "30d"
MOST_DAYS = 731
EARLIEST = date(2000, 1, 1)
ADDRESS_LIMIT = 254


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


@dataclass(frozen=True)
class Selection:
    actor: Actor
    period: Period
    domain: Domain | None = None
    repo: str = ""
    client: str = ""
    member: User | None = None

    @cached_property
    def hidden(self) -> dict[UUID, Domain]:
        """The domains that the reader is kept out of. Archiving an open one does not rewrite the past."""
        key = self.actor.key
        unread = (one for one in self.actor.workspace.domains.all() if one.pk not in self.actor.domains)
        return {one.pk: one for one in unread if one.is_restricted or (key and key.is_narrowed)}

    def narrowing(self, *, via: str = "", repo: str = "", domain: str | None = "domain_id") -> Q:
        """The filters, for raw rows. `via` leads to the signed row, and the others name their fields."""
        wanted = {
            domain: self.domain and self.domain.pk,
            repo or f"{via}repo": self.repo,
            f"{via}client__in": self.client and all_names(self.client),
            f"{via}author_id": self.member and self.member.pk,
        }
        return Q(**{field: value for field, value in wanted.items() if field and value})


def read_selection(arguments: Any, zone: tzinfo, *, actor: Actor) -> Selection:
    reader = Reader(arguments)
    domain = reader.line("domain", NAME_LIMIT)
    return Selection(
        actor=actor,
        period=_period(reader, zone),
        domain=actor.domain(domain) if domain else None,
        repo=known_repo(reader.repo()),
        client=usual_name(reader.line("client", NAME_LIMIT)),
        member=_member(reader.line("member", ADDRESS_LIMIT), actor),
    )


def _period(reader: Reader, zone: tzinfo) -> Period:
    today = timezone.localdate(timezone=zone)
    days = PERIODS[reader.choice("period", list(PERIODS)) or USUAL_PERIOD]
    last = min(reader.day("until") or today, today)
    first = reader.day("since")
    # A link from further east may name a day that has not begun here. No two zones are further apart.
    if first and today < first <= min(today + 2 * DAY, reader.day("until") or first):
        first = today
    if min(first or last, last) < EARLIEST:
        raise Invalid(f"There are no figures from before {EARLIEST}.", field="since" if first else "until")
    period = Period(first or last - (days - 1) * DAY, last, zone)
    if period.days < 1:
        raise Invalid("The period must start by its last day, and by today.", field="since")
    if period.days > MOST_DAYS:
        raise Invalid(f"The period has {period.days:,} days; the limit is {MOST_DAYS}.", field="since")
    return period


def _member(named: str, actor: Actor) -> User | None:
    if not named:
        return None
    if not actor.workspace.measures_members:
        raise Denied("This workspace has no figures by member. An admin can turn them on under Privacy.")
    try:
        is_named = Q(user=UUID(named))
    except ValueError:
        is_named = Q(user__email__iexact=named)
    membership = actor.workspace.memberships.filter(is_named).select_related("user").first()
    if membership is None:
        raise Invalid("There is no such member. Give their e-mail address.", field="member")
    return membership.user

"""What a reader asked to see, and what they may not."""

from dataclasses import dataclass
from datetime import date, tzinfo
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from memories.insights.periods import DAY, Period
from memories.intake.drafts import NAME_LIMIT
from memories.intake.reader import Reader
from memories.repositories.names import known_repo
from workspaces.actors import Actor
from workspaces.errors import Denied, Invalid
from workspaces.models import Domain, User

PERIODS = {"today": 1, "7d": 7, "30d": 30, "90d": 90, "365d": 365}
USUAL_PERIOD = "30d"
MOST_DAYS = 731
EARLIEST = date(2000, 1, 1)
ADDRESS_LIMIT = 254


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
            f"{via}client": self.client,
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
        client=reader.line("client", NAME_LIMIT),
        member=_member(reader.line("member", ADDRESS_LIMIT), actor),
    )


def _period(reader: Reader, zone: tzinfo) -> Period:
    today = timezone.localdate(timezone=zone)
    days = PERIODS[reader.choice("period", list(PERIODS)) or USUAL_PERIOD]
    last = min(reader.day("until") or today, today)
    first = reader.day("since")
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

"""The period picker and the filters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils import timezone

from memories.insights.periods import DAY
from memories.insights.report import Report
from memories.insights.selection import USUAL_PERIOD
from memories.pages.insights import formats

PERIODS = {
    "today": "Today",
    "7d": "Last 7 days",
    "30d": "Last 30 days",
    "90d": "Last 90 days",
    "365d": "Last 365 days",
}
MOST_OPTIONS = 500


@dataclass(frozen=True)
class Select:
    name: str
    label: str
    options: list[tuple[str, str]]
    value: str


@dataclass(frozen=True)
class Controls:
    report: Report
    chosen: dict[str, str]
    without: Sequence[str]

    periods = PERIODS

    @property
    def preset(self) -> str:
        """Empty for a period that is given by its days."""
        return "" if self.chosen.keys() & {"since", "until"} else self.chosen.get("period", USUAL_PERIOD)

    @property
    def label(self) -> str:
        return PERIODS.get(self.preset) or self.days

    @property
    def days(self) -> str:
        return formats.days(self.report.period.first, self.report.period.last)

    @property
    def days_before(self) -> str:
        period = self.report.period
        return formats.days(timezone.localdate(period.before.start), period.first - DAY)

    @property
    def is_narrowed(self) -> bool:
        return any(select.value for select in self.selects)

    @cached_property
    def selects(self) -> list[Select]:
        """Only those that offer a choice, or hold one."""
        selection = self.report.selection
        domain, member = selection.domain, selection.member
        domains = [(one.slug, one.name) for one in selection.actor.domains.values()]
        offered = [
            Select("domain", "Domain", domains if len(domains) > 1 else [], domain.slug if domain else ""),
            Select("repo", "Repository", self._seen("repo", selection.repo), selection.repo),
            Select("client", "Client", self._seen("client", selection.client), selection.client),
            Select("member", "Member", self._members(), str(member.pk) if member else ""),
        ]
        return [select for select in offered if select.options and select.name not in self.without]

    def _seen(self, field: str, chosen: str) -> list[tuple[str, str]]:
        seen = self.report.tallies.seen(field)
        return [(name, name) for name in dict.fromkeys([*seen[:MOST_OPTIONS], chosen]) if name]

    def _members(self) -> list[tuple[str, str]]:
        workspace = self.report.selection.actor.workspace
        if not workspace.measures_members:
            return []
        members = workspace.memberships.select_related("user").order_by("user__name", "user__email")
        return [(str(member.user_id), str(member.user)) for member in members]

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from memories.models import Memory, Status
from workspaces import scope
from workspaces.models import Domain, Role


@dataclass(frozen=True)
class Selection:
    """What an export is narrowed to, within all that the actor may read."""

    repo: str
    domain: Domain | None

    def of(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        rows = rows.filter(repo=self.repo) if self.repo else rows
        return rows.filter(domain_id=self.domain.pk) if self.domain else rows

    @property
    def domains_left_out(self) -> list[str]:
        """Only an admin may know of a domain that is closed to them."""
        actor = scope.current()
        if self.domain or not actor.is_at_least(Role.ADMIN):
            return []
        others = actor.workspace.domains.exclude(pk__in=actor.domains).order_by("slug")
        return [f"{one.slug} ({'archived' if one.archived_at else 'not open to you'})" for one in others]

    @property
    def active(self) -> QuerySet[Memory]:
        return self.of(Memory.objects.filter(status=Status.ACTIVE))

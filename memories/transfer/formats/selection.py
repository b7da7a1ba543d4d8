from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from memories.models import Memory, Status
from workspaces.models import Domain


@dataclass(frozen=True)
class Selection:
    """What an export is narrowed to, within all that the actor may read."""

    repo: str
    domain: Domain | None

    def of(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        rows = rows.filter(repo=self.repo) if self.repo else rows
        return rows.filter(domain_id=self.domain.pk) if self.domain else rows

    @property
    def active(self) -> QuerySet[Memory]:
        return self.of(Memory.objects.filter(status=Status.ACTIVE))

"""The audit trail. Each plane keeps its own, and either is read in the same columns."""

import re
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from memories.models import Event
from workspaces.models import User
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

WHOLE = r"(^|\s)({})($|[\s:,])"


@dataclass(frozen=True)
class Trail:
    rows: QuerySet[Any]
    who: str
    subject: str
    who_id: str

    def filtered(self, wanted: dict[str, Any]) -> QuerySet[Any]:
        lookups = {"action": "action", "since": "created_at__date__gte", "until": "created_at__date__lte"}
        rows = self.rows.filter(
            **{lookup: wanted[name] for name, lookup in lookups.items() if wanted.get(name)}
        )
        if words := wanted.get("q"):
            columns = {f"{column}__icontains": words for column in (self.who, "key_name", self.subject)}
            found = Q(**columns, _connector=Q.OR)
            # One trail names people by their address, and the other by the name that they then had.
            if people := dict(_people_called(words)):
                addresses = WHOLE.format("|".join(map(re.escape, people.values())))
                found |= Q(**{f"{self.who_id}__in": people.keys()}) | Q(
                    **{f"{self.subject}__regex": addresses}
                )
            rows = rows.filter(found)
        return rows

    def table(self, wanted: dict[str, Any]) -> QuerySet[Any]:
        return self.filtered(wanted).values_list("created_at", self.who, "key_name", "action", self.subject)

    def actions(self) -> list[str]:
        return list(self.rows.order_by("action").values_list("action", flat=True).distinct())


def trail_of(name: str, actor: Actor) -> Trail:
    if name == "memories":
        return Trail(Event.objects.all(), "author_name", "short_id", "author_id")
    return Trail(actor.workspace.audit.all(), "actor_name", "subject", "actor_id")


def _people_called(words: str) -> list[tuple[UUID, str]]:
    """Of those who are in the workspace, or have been."""
    workspace = scope.current().workspace
    parted = workspace.audit.filter(action__in=["member.removed", "member.left"]).values("subject")
    people = User.objects.filter(Q(pk__in=workspace.memberships.values("user")) | Q(email__in=parted))
    return list(
        people.filter(Q(name__icontains=words) | Q(email__icontains=words)).values_list("pk", "email")
    )

"""Who is provisioned, and how each of them stands, for the settings page."""

from datetime import timedelta

from django.db import models
from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, Value, When

from workspaces.actions import seats
from workspaces.models import Workspace
from workspaces.scim.models import ScimUser

REFUSALS_SHOWN_FOR = timedelta(days=7)


class Standing(models.TextChoices):
    WAITING = "waiting", "Needs attention"
    MEMBER = "member", "Member"
    # Active at the provider, but they left or an admin removed them.
    REMOVED = "removed", "Removed here"
    DEACTIVATED = "deactivated", "Deactivated"


def people(workspace: Workspace, *, standing: str = "", query: str = "") -> QuerySet[ScimUser]:
    """Those who need attention come first."""
    found = _with_standing(workspace).defer("document", "terms")
    if standing in Standing.values:
        found = found.filter(standing=standing)
    if query:
        found = found.filter(Q(key__icontains=query) | Q(email__icontains=query) | Q(name__icontains=query))
    return found.order_by(Case(When(obstacle="", then=1), default=0), "key")


def counts(workspace: Workspace) -> dict[Standing, int]:
    counted = dict(_with_standing(workspace).values_list("standing").annotate(Count("pk")))
    return {standing: counted[standing] for standing in Standing if standing in counted}


def without_a_seat(workspace: Workspace) -> list[str]:
    """Their creation was refused whole, so only the audit trail knows of them."""
    refused = seats.turned_away(workspace, REFUSALS_SHOWN_FOR)
    still_out = refused.exclude(subject__in=workspace.memberships.values("user__email"))
    return list(still_out.order_by("subject").values_list("subject", flat=True).distinct())


def _with_standing(workspace: Workspace) -> QuerySet:
    return workspace.scim_users.annotate(
        standing=Case(
            When(is_active=False, then=Value(Standing.DEACTIVATED)),
            When(~Q(obstacle=""), then=Value(Standing.WAITING)),
            When(Exists(workspace.memberships.filter(user=OuterRef("user"))), then=Value(Standing.MEMBER)),
            default=Value(Standing.REMOVED),
        )
    )

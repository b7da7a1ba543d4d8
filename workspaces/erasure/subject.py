"""Who is to be erased, and by what the control plane knows them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Q, QuerySet
from django.utils import timezone

from workspaces.models import AuditEntry, Invitation, Key, Membership, User, Workspace
from workspaces.scim.models import ScimUser

ADDED, READDRESSED, RENAMED = "member.added", "person.readdressed", "person.renamed"


def whole(text: str) -> re.Pattern[str]:
    """So that ann@example.com is found in neither joann@example.com nor ann@example.com.au."""
    return re.compile(rf"(?<![^\s\"<(]){re.escape(text)}(?=[.,:]?(?:$|[\s\">)]))", re.IGNORECASE)


@dataclass(frozen=True)
class Subject:
    """An address may have been invited or provisioned without ever getting an account."""

    email: str
    # The workspaces that are to forget them, or None for the whole installation.
    only: Sequence[Workspace] | None = None

    @cached_property
    def user(self) -> User | None:
        return User.objects.filter(email=self.email).first()

    @property
    def within(self) -> Q:
        return Q() if self.only is None else Q(workspace__in=self.only)

    def by_account(self, field: str = "user") -> Q:
        return self.within & Q(**{f"{field}__in": [self.user.pk] if self.user else []})

    @cached_property
    def addresses(self) -> dict[str, datetime]:
        """Each that they have had, and until when: an old one may since have gone to someone else."""
        held = {self.email: timezone.now()}
        for change in AuditEntry.objects.filter(action=READDRESSED).order_by("-created_at"):
            old, _, new = change.subject.partition(" to ")
            if new in held and change.created_at <= held[new]:
                held.setdefault(old, change.created_at)
        return held

    @cached_property
    def names(self) -> set[str]:
        renamings = (entry.subject.partition(" to ")[2] for entry in self.mentions if entry.action == RENAMED)
        provided = self.scim_records().values_list("name", flat=True)
        return {self.user.name if self.user else "", *renamings, *provided} - {""}

    @cached_property
    def mentions(self) -> list[AuditEntry]:
        """The entries that are about them."""
        trail = AuditEntry.objects.filter(self.within)
        user_names = [f"user {key}" for key in self.scim_records().values_list("key", flat=True)]
        found = set(trail.filter(action__startswith="scim.user_", subject__in=user_names))
        for address, until in self.addresses.items():
            likely = trail.filter(subject__icontains=address, created_at__lte=until)
            found.update(entry for entry in likely if whole(address).search(entry.subject))
        return sorted(found, key=lambda entry: entry.created_at)

    def acts(self) -> QuerySet[AuditEntry]:
        return AuditEntry.objects.filter(self.by_account("actor_id"))

    def memberships(self) -> QuerySet[Membership]:
        return Membership.objects.filter(self.by_account()).select_related("workspace", "user")

    def own_keys(self) -> QuerySet[Key]:
        return Key.objects.filter(self.by_account())

    def invitations(self) -> QuerySet[Invitation]:
        return Invitation.objects.filter(self.within, email=self.email)

    def scim_records(self) -> QuerySet[ScimUser]:
        return ScimUser.objects.filter(self.by_account() | (self.within & Q(email=self.email)))

    def workspaces(self) -> QuerySet[Workspace]:
        """All that know of them. The audit trail remembers those that they have left."""
        ids = {entry.workspace_id for entry in self.mentions}
        for rows in (
            self.acts(),
            self.memberships(),
            self.own_keys(),
            self.invitations(),
            self.scim_records(),
        ):
            ids.update(rows.order_by().values_list("workspace", flat=True).distinct())
        return Workspace.objects.filter(pk__in=[pk for pk in ids if pk]).order_by("pk")

    def joined(self) -> list[Workspace]:
        """Those that the account itself has been in, as against those that only know its address."""
        since = self.user.created_at if self.user else timezone.now()
        ids = [one.workspace_id for one in self.mentions if one.action == ADDED and one.created_at >= since]
        return list(
            Workspace.objects.filter(Q(pk__in=ids) | Q(pk__in=self.memberships().values("workspace")))
        )

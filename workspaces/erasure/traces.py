"""Finds a person in the control plane, and takes them out of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.db.models import Q, QuerySet
from django.utils import timezone

from workspaces.erasure.models import FORMER_MEMBER
from workspaces.models import AuditEntry, Invitation, Key, Mail, Membership, User, Workspace
from workspaces.regions.relocation.models import Move
from workspaces.scim.models import ScimGroup, ScimUser
from workspaces.sso.models import Connection

ADDED, READDRESSED, RENAMED = "member.added", "person.readdressed", "person.renamed"

ERASED_KEY = "a key of a former member"
MOMENT = timedelta(seconds=5)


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


def forget(subject: Subject) -> None:
    """The caller holds a transaction, as for `forget_account`."""
    for workspace in subject.workspaces():
        _forget_mail_from(workspace, subject)
        _forget_moves(workspace, subject)
    _forget_test_sign_on(subject)
    _forget_key_names(subject)
    _anonymise_trail(subject)
    ScimGroup.objects.filter(members__in=subject.scim_records()).update(modified_at=timezone.now())
    Invitation.objects.filter(subject.by_account("inviter_id")).update(
        inviter_id=None, inviter_name=FORMER_MEMBER
    )
    for rows in (subject.scim_records(), subject.invitations(), subject.own_keys()):
        rows.delete()


def forget_account(subject: Subject) -> None:
    """What belongs to no workspace. Addresses, second factors and identities go with the account's row."""
    Mail.objects.filter(recipient__iexact=subject.email).delete()
    if subject.user:
        _drop_sessions(subject.user)
        operators_trail = AuditEntry.objects.filter(workspace=None)
        operators_trail.filter(subject=subject.email).update(subject=FORMER_MEMBER)
        operators_trail.filter(actor_id=subject.user.pk).update(actor_id=None, actor_name=FORMER_MEMBER)
        LogEntry.objects.filter(object_id=str(subject.user.pk)).delete()
        subject.user.delete()


def _anonymise_trail(subject: Subject) -> None:
    for entry in subject.mentions:
        if entry.action in (READDRESSED, RENAMED) or entry.action.startswith("scim.user_"):
            entry.subject = FORMER_MEMBER
        for address in subject.addresses:
            entry.subject = whole(address).sub(FORMER_MEMBER, entry.subject)
    AuditEntry.objects.bulk_update(subject.mentions, ["subject"], batch_size=1_000)
    subject.acts().update(actor_id=None, actor_name=FORMER_MEMBER, key_name="")


def _forget_key_names(subject: Subject) -> None:
    """People call keys after themselves. An entry says whose key it was only if no other has that name."""
    about_keys = AuditEntry.objects.filter(action__in=["key.created", "key.revoked"])
    for key in subject.own_keys():
        namesakes = Key.objects.filter(workspace=key.workspace_id, name=key.name).exclude(user=key.user_id)
        is_theirs = Q(actor_id=key.user_id) if namesakes.exists() else Q()
        about_keys.filter(is_theirs, workspace=key.workspace_id, subject=key.name).update(subject=ERASED_KEY)


def _forget_moves(workspace: Workspace, subject: Subject) -> None:
    """A move holds only its starter's name. Where a colleague has it too, the trail says whose it was."""
    is_theirs = Q(starter_name__in=[*_own_names(workspace, subject), *subject.addresses])
    for at in (
        subject.acts().filter(workspace=workspace, action="move.started").values_list("created_at", flat=True)
    ):
        is_theirs |= Q(starter_name__in=subject.names, created_at__range=(at - MOMENT, at + MOMENT))
    Move.objects.filter(is_theirs, workspace=workspace).update(starter_name=FORMER_MEMBER)


def _own_names(workspace: Workspace, subject: Subject) -> set[str]:
    colleagues = workspace.memberships.exclude(user__email=subject.email)
    return subject.names - set(colleagues.values_list("user__name", flat=True))


def _forget_mail_from(workspace: Workspace, subject: Subject) -> None:
    """Mail to them is dropped. Mail to others is still sent, without their name."""
    invites = Q(subject__endswith=" ".join(f"invites you to {workspace} on Teamlore".split()))
    for mail in Mail.objects.filter(invites | Q(body__contains=workspace.get_absolute_url())):
        if mail.recipient == subject.email:
            mail.delete()
            continue
        is_theirs = workspace.invitations.filter(
            subject.by_account("inviter_id"), email=mail.recipient
        ).exists()
        for name in (*subject.addresses, *(subject.names if is_theirs else _own_names(workspace, subject))):
            mail.subject = whole(name).sub(FORMER_MEMBER, mail.subject)
            mail.body = whole(name).sub(FORMER_MEMBER, mail.body)
        # Not `save`, which would bring back one that the worker has just sent.
        Mail.objects.filter(pk=mail.pk).update(subject=mail.subject, body=mail.body)


def _forget_test_sign_on(subject: Subject) -> None:
    """A provider's settings keep what it said of whoever tested it."""
    for connection in Connection.objects.filter(subject.within):
        for address in map(whole, subject.addresses):
            tested = Connection.objects.filter(pk=connection.pk)
            if any(address.search(str(claim)) for claim in connection.test_claims.values()):
                tested.update(test_claims={})
            if address.search(connection.test_failure):
                tested.update(test_failure=address.sub(FORMER_MEMBER, connection.test_failure))


def _drop_sessions(user: User) -> None:
    """Also those that are halfway through signing in. No column says whose a session is."""
    marks = (str(user.pk), user.pk.hex, repr(user.email))
    sessions = ((one.pk, repr(one.get_decoded())) for one in Session.objects.iterator())
    Session.objects.filter(
        pk__in=[pk for pk, held in sessions if any(mark in held for mark in marks)]
    ).delete()

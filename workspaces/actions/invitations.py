"""Invitations expire, work once, and work only for their address."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.core import signing
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from workspaces import mail
from workspaces.actions import people, seats
from workspaces.actions.audit import record
from workspaces.actions.members import add_member, change_role, require_power_over
from workspaces.crypto import new_token
from workspaces.errors import Conflict, Denied
from workspaces.models import Invitation, Mail, Membership, Role, User, Workspace
from workspaces.sso.models import Connection, Requirement, proves
from workspaces.tenancy.actors import Actor

LIFETIME = timedelta(days=7)


@dataclass(frozen=True)
class Opened:
    invitation: Invitation
    # Admins can copy one link. The other travels only by mail, so opening it proves the address.
    was_mailed: bool


@transaction.atomic
def invite(roles: Mapping[str, Role], *, actor: Actor) -> list[Invitation]:
    """Invites each address that is not a member's, or nobody. Inviting again ends the earlier link."""
    for role in {Role.MEMBER, *roles.values()}:
        require_power_over(role, actor=actor)
    members = set(actor.workspace.memberships.values_list("user__email", flat=True))
    wanted = {email: role for email, role in roles.items() if email not in members}
    _refuse_the_shut_out(actor.workspace, wanted)
    seats.require_seats_for_inviting(actor.workspace, wanted)
    return [_issue(email, role, actor) for email, role in wanted.items()]


@transaction.atomic
def revoke_invitation(invitation: Invitation, *, actor: Actor) -> None:
    require_power_over(invitation.role, actor=actor)
    record("invitation.revoked", invitation, actor=actor)
    _drop_unsent(invitation)
    invitation.delete()


def link_to(invitation: Invitation, *, mailed: bool = False) -> str:
    return settings.SITE_URL + reverse("join", args=[_signer(mailed).sign(invitation.nonce)])


def link_for(invitation: Invitation, actor: Actor) -> str:
    """Whoever holds an owner's link can become that owner."""
    return link_to(invitation) if actor.may[invitation.role] else ""


def valid_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now(), workspace__erase_after=None)


def open_invitation(token: str) -> Opened | None:
    for was_mailed in (True, False):
        try:
            invitation = valid_invitations().filter(nonce=_signer(was_mailed).unsign(token)).first()
        except signing.BadSignature:
            continue
        return Opened(invitation, was_mailed) if invitation else None
    return None


@seats.telling_admins()
@transaction.atomic
def accept_invitation(opened: Opened, user: User) -> Membership:
    invitation = opened.invitation
    if user.email != invitation.email:
        raise Denied(f"This invitation is for {invitation.email}.")
    seats.lock(invitation.workspace)
    if not Invitation.objects.filter(nonce=invitation.nonce).exists():
        raise Conflict("This invitation has just been used or revoked.")
    _refuse_the_shut_out(invitation.workspace, [invitation.email])
    if opened.was_mailed:
        people.mark_verified(user)
    role, inviter = Role(invitation.role), _inviter(invitation)
    membership = add_member(user, role, actor=inviter)
    if role.rank > Role(membership.own_role).rank:
        change_role(membership, role, actor=inviter)
    Invitation.objects.filter(pk=invitation.pk).delete()
    return membership


def admit_as_invited(invitation: Invitation, user: User) -> Membership:
    """For someone whom a provider brings before they have used their link, which goes on working."""
    return add_member(user, Role(invitation.role), actor=_inviter(invitation), keeps_link=True)


def is_fulfilled(invitation: Invitation, user_id: UUID | None) -> bool:
    """Whether it is this person's, who has already what it offers."""
    as_invited = invitation.workspace.memberships.filter(
        user__email=invitation.email, own_role=invitation.role
    )
    return as_invited.filter(user=user_id).exists()


def is_for_a_newcomer(invitation: Invitation) -> bool:
    """Nobody has an account at its address, or only an unused one that this workspace's provider made."""
    user = User.objects.filter(email=invitation.email).first()
    if user is None:
        return True
    is_unused = not (user.has_usable_password() or user.last_login or user.is_operator or user.keys.exists())
    return is_unused and [one.workspace_id for one in user.memberships.all()] == [invitation.workspace_id]


@seats.telling_admins()
@transaction.atomic
def accept_as_newcomer(opened: Opened, *, name: str, password: str) -> Membership:
    email = opened.invitation.email
    seats.lock(opened.invitation.workspace)
    # The inviter may have seen the link too, so it must never set the password of an account in use.
    if not is_for_a_newcomer(opened.invitation):
        raise Conflict(f"{email} has an account already. Sign in to accept.")
    user = people.ensure_person(email, name=name)
    user.name = user.name or name
    user.set_password(password)
    user.save(update_fields=["name", "password"])
    return accept_invitation(opened, user)


def _refuse_the_shut_out(workspace: Workspace, emails: Iterable[str]) -> None:
    """They would take a seat, and never get past the sign-on."""
    connection = Connection.objects.filter(workspace=workspace, required_of=Requirement.EVERYONE).first()
    if not (connection and connection.is_required):
        return
    if guest := next((email for email in emails if not proves(workspace, email)), ""):
        raise Conflict(
            f"{workspace} requires single sign-on of everyone, and its provider cannot sign in {guest}. "
            "To admit guests, an admin can require it only of the workspace's own e-mail domains."
        )


def _inviter(invitation: Invitation) -> Actor:
    return Actor.system(invitation.workspace, f"Invitation from {invitation.inviter_name}")


def _issue(email: str, role: Role, actor: Actor) -> Invitation:
    workspace = actor.workspace
    if earlier := workspace.invitations.filter(email=email).first():
        require_power_over(earlier.role, actor=actor)
        _drop_unsent(earlier)
    terms = {
        "role": role,
        "inviter_id": actor.id,
        "inviter_name": actor.name,
        "nonce": new_token(),
        "expires_at": timezone.now() + LIFETIME,
    }
    invitation, _ = workspace.invitations.update_or_create(email=email, defaults=terms)
    record("invitation.resent" if earlier else "invitation.made", f"{email} as {role}", actor=actor)
    context = {"invitation": invitation, "link": link_to(invitation, mailed=True), "days": LIFETIME.days}
    mail.write(email, f"{actor.name} invites you to {workspace} on Teamlore", "mail/invitation.txt", context)
    return invitation


def _drop_unsent(invitation: Invitation) -> None:
    Mail.objects.filter(recipient=invitation.email, body__contains=invitation.nonce).delete()


def _signer(mailed: bool) -> signing.Signer:
    return signing.Signer(salt="mailed invitation" if mailed else "copied invitation", sep=".")

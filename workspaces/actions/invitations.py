from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from workspaces.actions.audit import record
from workspaces.actions.members import add_member, require_power_over
from workspaces.actions.people import clean_email, ensure_person
from workspaces.actors import Actor
from workspaces.errors import Clash, Denied, Invalid
from workspaces.models import Invitation, Membership, Role, User
from workspaces.tokens import digest, new_token

LIFETIME = timedelta(days=7)


@transaction.atomic
def invite(email: str, role: Role, *, actor: Actor) -> str:
    """Returns the link, which is not stored. Inviting an address again ends its earlier link."""
    require_power_over(role, actor=actor)
    email = clean_email(email)
    if actor.workspace.memberships.filter(user__email=email).exists():
        raise Invalid(f"{email} is a member already.", field="email")
    token = new_token()
    terms = {"role": role, "digest": digest(token), "expires_at": timezone.now() + LIFETIME}
    actor.workspace.invitations.update_or_create(email=email, defaults=terms)
    record("invitation.made", f"{email} as {role}", actor=actor)
    return settings.SITE_URL + reverse("join", args=[token])


@transaction.atomic
def revoke_invitation(invitation: Invitation, *, actor: Actor) -> None:
    require_power_over(invitation.role, actor=actor)
    record("invitation.revoked", invitation, actor=actor)
    invitation.delete()


def find_invitation(token: str) -> Invitation | None:
    return Invitation.objects.filter(digest=digest(token), expires_at__gt=timezone.now()).first()


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> Membership:
    if user.email != invitation.email:
        raise Denied(f"This invitation is for {invitation.email}.")
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise Clash("This invitation has just been used or revoked.")
    return add_member(user, Role(invitation.role), actor=Actor.system(invitation.workspace))


@transaction.atomic
def accept_as_newcomer(invitation: Invitation, *, name: str, password: str) -> Membership:
    # The inviter has seen the link too, so it must never set an existing account's password.
    if User.objects.filter(email=invitation.email).exists():
        raise Clash(f"{invitation.email} has an account already. Sign in to accept.")
    user = ensure_person(invitation.email, name=name)
    user.set_password(password)
    user.save(update_fields=["password"])
    return accept_invitation(invitation, user)

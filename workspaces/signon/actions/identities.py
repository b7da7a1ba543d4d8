"""Whom GitHub, Google or Microsoft may sign in. The operator chose them, so they open the whole account."""

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from workspaces.actions import invitations, people, seats
from workspaces.errors import Denied
from workspaces.models import Invitation, User
from workspaces.signon.actions import accounts, joining
from workspaces.signon.protocols.claims import Claims, readable


class NeedsOwnCredential(Denied):
    """The address has an account, and its holder must be the one to connect the two."""


@seats.telling_admins()
@transaction.atomic
def recognise(login: SocialLogin, *, signed_in: User | None) -> User:
    """`signed_in` is whoever has shown a credential of their own in this browser."""
    user = login.user if login.account.pk else _connect(login.account, _claims(login), signed_in)
    accounts.require_active(user)
    return user


def _claims(login: SocialLogin) -> Claims:
    primary = next((address for address in login.email_addresses if address.primary), EmailAddress())
    name = login.account.extra_data["name"]
    return Claims(login.account.uid, readable(primary.email), name, primary.verified)


def _connect(account: SocialAccount, claims: Claims, signed_in: User | None) -> User:
    email = accounts.address_in(claims)
    if not claims.is_verified:
        raise Denied(f"The provider does not say that {email} is verified, so it cannot sign you in.")
    user = accounts.account_of(email)
    if user is None:
        user = _sign_up(email, claims.name)
    elif user == signed_in:
        accounts.settle_doubt(user)
    elif user.is_operator or accounts.may_be_a_strangers(user):
        raise NeedsOwnCredential(f"{email} has an account already. Sign in to it once, to connect the two.")
    people.mark_verified(user)
    SocialAccount.objects.get_or_create(provider=account.provider, uid=account.uid, defaults={"user": user})
    return user


def _sign_up(email: str, name: str) -> User:
    invited = [*_invitations_for(email)]
    if not (settings.OPEN_SIGNUP or invited or joining.inviting_domain(email)):
        raise Denied(
            f"Sign-up is by invitation, and there is none for {email}. Ask an admin of your workspace."
        )
    user = people.ensure_person(email, name=name)
    for invitation in invited:
        invitations.accept_invitation(invitations.Opened(invitation, was_mailed=False), user)
    return user


def _invitations_for(email: str) -> QuerySet[Invitation]:
    unexpired = Invitation.objects.filter(email=email, expires_at__gt=timezone.now())
    # In one order, since accepting locks each workspace.
    return unexpired.filter(workspace__erase_after=None).order_by("workspace_id")

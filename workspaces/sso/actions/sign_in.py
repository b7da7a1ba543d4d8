"""Whom a provider may sign in, and to which account."""

from allauth.account.models import EmailAddress
from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.conf import settings
from django.db import transaction

from workspaces.actions import invitations, members, people, seats
from workspaces.errors import Denied, Invalid
from workspaces.models import Membership, Role, User
from workspaces.sso.actions import auto_join
from workspaces.sso.domain_names import domain_of, spellings
from workspaces.sso.models import Connection, Hold, proves
from workspaces.sso.protocols.claims import Claims, readable
from workspaces.tenancy.actors import Actor

GOOGLE_ISSUER = "https://accounts.google.com"
USE_PASSWORD = "Sign in with your password or passkey."


def address_in(claims: Claims) -> str:
    if not claims.email:
        raise Invalid(
            "The provider sent no e-mail address. It needs to send a claim or attribute named email."
        )
    # Lowering some other letters gives an ASCII one, and with it somebody else's address.
    if not claims.email.rpartition("@")[0].isascii() or not domain_of(claims.email):
        raise Invalid(f"“{claims.email}” is not an e-mail address.")
    return people.clean_email(claims.email)


def account_of(email: str) -> User | None:
    addresses = [f"{email.rpartition('@')[0]}@{name}" for name in spellings(domain_of(email))]
    return User.objects.filter(email__in=[email, *addresses]).order_by("created_at").first()


def require_active(user: User) -> None:
    if not user.is_active:
        raise Denied("This account is switched off. Ask whoever runs Teamlore.")


def may_be_a_strangers(user: User) -> bool:
    """With a copied invitation link, any admin can make an account for any address."""
    return not people.is_verified(user) and (user.has_usable_password() or is_mfa_enabled(user))


def hold_if_doubtful(membership: Membership) -> None:
    """For a membership made on a provider's word. The password stays, since it may well be an honest one."""
    if may_be_a_strangers(membership.user):
        Hold.objects.get_or_create(membership=membership)


def settle_doubt(user: User) -> None:
    """Whoever holds the account's own credentials, if it has any, has shown that the address is theirs."""
    people.mark_verified(user)
    Hold.objects.filter(membership__user=user).delete()


def vouched_address(connection: Connection, claims: Claims) -> str:
    email = address_in(claims)
    if not proves(connection.workspace, email):
        raise Denied(f"The provider sent {email}, which is in none of the workspace's proved e-mail domains.")
    if claims.is_verified is False:
        raise Denied(f"The provider says that {email} is not verified.")
    # Anyone who once read mail at an address can keep a personal Google account under it.
    if connection.config["issuer"] == GOOGLE_ISSUER and not claims.sent.get("hd"):
        raise Denied(f"{email} is a personal Google account, not one of your organisation's.")
    return email


@seats.telling_admins()
@transaction.atomic
def admit(connection: Connection, claims: Claims, *, signed_in: User | None) -> Membership:
    """`signed_in` is whoever has shown a credential of their own in this browser."""
    seats.lock(connection.workspace)
    email = vouched_address(connection, claims)
    user = account_of(email) or people.ensure_person(email, name=claims.name)
    require_active(user)
    membership = connection.workspace.memberships.filter(user=user).first() or _join(connection, user)
    if user == signed_in:
        settle_doubt(user)
        return membership
    if user.is_operator:
        raise Denied(f"This account runs Teamlore, so no workspace's provider opens it. {USE_PASSWORD}")
    if membership.role == Role.OWNER and not connection.opens_owners:
        raise Denied(f"This provider signs owners in once an owner has tested it. {USE_PASSWORD}")
    if not may_be_a_strangers(user):
        people.mark_verified(user)
    if claims.name and not user.name:
        User.objects.filter(pk=user.pk).update(name=claims.name[:100])
    return membership


def _join(connection: Connection, user: User) -> Membership:
    workspace = connection.workspace
    if invitation := seats.open_invitations(workspace).filter(email=user.email).first():
        membership = invitations.admit_as_invited(invitation, user)
    elif auto_join.last_parting(workspace, user.email) == auto_join.REMOVED:
        raise Denied(f"{user.email} was removed from {workspace}. Ask an admin for an invitation.")
    else:
        actor = Actor.system(workspace, "Single sign-on")
        membership = members.add_member(user, Role(connection.role), actor=actor)
    hold_if_doubtful(membership)
    return membership


# Whom GitHub, Google or Microsoft may sign in. The operator chose them, so they open the whole account.


class NeedsOwnCredential(Denied):
    """The address has an account, and its holder must be the one to connect the two."""


@seats.telling_admins()
@transaction.atomic
def recognise(login: SocialLogin, *, signed_in: User | None) -> User:
    """`signed_in` is whoever has shown a credential of their own in this browser."""
    user = login.user if login.account.pk else _connect(login.account, _claims(login), signed_in)
    require_active(user)
    return user


def _claims(login: SocialLogin) -> Claims:
    primary = next((address for address in login.email_addresses if address.primary), EmailAddress())
    name = login.account.extra_data["name"]
    return Claims(login.account.uid, readable(primary.email), name, primary.verified)


def _connect(account: SocialAccount, claims: Claims, signed_in: User | None) -> User:
    email = address_in(claims)
    if not claims.is_verified:
        raise Denied(f"The provider does not say that {email} is verified, so it cannot sign you in.")
    user = account_of(email)
    if user is None:
        user = _sign_up(email, claims.name)
    elif user == signed_in:
        settle_doubt(user)
    elif user.is_operator or may_be_a_strangers(user):
        raise NeedsOwnCredential(f"{email} has an account already. Sign in to it once, to connect the two.")
    people.mark_verified(user)
    SocialAccount.objects.get_or_create(provider=account.provider, uid=account.uid, defaults={"user": user})
    return user


def _sign_up(email: str, name: str) -> User:
    # In one order, since accepting locks each workspace.
    invited = list(invitations.valid_invitations().filter(email=email).order_by("workspace_id"))
    if not (settings.OPEN_SIGNUP or invited or auto_join.inviting_domain(email)):
        raise Denied(
            f"Sign-up is by invitation, and there is none for {email}. Ask an admin of your workspace."
        )
    user = people.ensure_person(email, name=name)
    for invitation in invited:
        invitations.accept_invitation(invitations.Opened(invitation, was_mailed=False), user)
    return user

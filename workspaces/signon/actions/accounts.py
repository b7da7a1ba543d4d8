"""From the address that a provider gives to the account that has it."""

from allauth.mfa.utils import is_mfa_enabled

from workspaces.actions import people
from workspaces.errors import Denied, Invalid
from workspaces.models import Membership, User
from workspaces.signon.models import Hold
from workspaces.signon.names import domain_of, spellings
from workspaces.signon.protocols.claims import Claims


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

"""People's accounts, which belong to no workspace."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import F

from workspaces.actions.audit import record_about_person
from workspaces.actions.keys import end_grants
from workspaces.errors import Invalid
from workspaces.models import User

EMAIL_LIMIT = 254


def clean_email(address: str) -> str:
    email = address.strip().lower()
    try:
        validate_email(email if len(email) <= EMAIL_LIMIT else "")
    except ValidationError:
        raise Invalid(f"“{address[:80]}” is not an e-mail address.", field="email") from None
    return email


def ensure_person(email: str, *, name: str = "") -> User:
    """The person with this address. A new one cannot sign in until they have chosen a password."""
    defaults = {"name": name[:100], "password": make_password(None)}
    user, is_new = User.objects.get_or_create(email=clean_email(email), defaults=defaults)
    if is_new:
        # allauth takes an account with no such row for a verified one.
        EmailAddress.objects.create(user=user, email=user.email, primary=True)
    return user


def is_verified(user: User) -> bool:
    """Whether the account's holder has shown that the address is theirs."""
    return EmailAddress.objects.filter(user=user, email=user.email, verified=True).exists()


def mark_verified(user: User) -> None:
    EmailAddress.objects.update_or_create(
        user=user, email=user.email, defaults={"verified": True, "primary": True}
    )


def end_sign_ins(user: User) -> None:
    User.objects.filter(pk=user.pk).update(session_epoch=F("session_epoch") + 1)
    user.refresh_from_db(fields=["session_epoch"])


@transaction.atomic
def set_active(user: User, is_active: bool, *, operator: User) -> None:
    if user == operator:
        raise Invalid("You cannot switch off your own account.")
    User.objects.filter(pk=user.pk).update(is_active=is_active)
    end_sign_ins(user)
    record_about_person("person.reactivated" if is_active else "person.deactivated", user, operator=operator)


@transaction.atomic
def set_operator(user: User, is_operator: bool) -> None:
    """Only from the server's shell. Locked, so that two operators cannot remove each other at once."""
    operators = set(User.objects.select_for_update().filter(is_operator=True, is_active=True).order_by("pk"))
    if not user.is_active and is_operator:
        raise Invalid(f"The account of {user.email} is switched off. Switch it on at /admin/ first.")
    if operators == {user} and not is_operator:
        raise Invalid("That is the only operator. Make someone else an operator first.")
    if User.objects.filter(pk=user.pk).exclude(is_operator=is_operator).update(is_operator=is_operator):
        # A sign-in that a workspace's provider made must not become an operator's.
        end_sign_ins(user)
        action = "person.operator_added" if is_operator else "person.operator_removed"
        record_about_person(action, user, operator=None)


@transaction.atomic
def reset_second_factor(user: User, *, operator: User | None) -> None:
    """For someone who has lost both their device and their recovery codes."""
    Authenticator.objects.filter(user=user).delete()
    end_sign_ins(user)
    end_grants(user, "the second factor was reset")
    record_about_person("person.second_factor_reset", user, operator=operator)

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
def reset_second_factor(user: User, *, operator: User) -> None:
    """For someone who has lost both their device and their recovery codes."""
    Authenticator.objects.filter(user=user).delete()
    end_sign_ins(user)
    end_grants(user, "the second factor was reset")
    record_about_person("person.second_factor_reset", user, operator=operator)

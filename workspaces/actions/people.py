from django.contrib.auth.hashers import make_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from workspaces.errors import Invalid
from workspaces.models import User


def clean_email(address: str) -> str:
    email = address.strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise Invalid(f"{address!r} is not an e-mail address.", field="email") from None
    return email


def ensure_person(email: str, *, name: str = "") -> User:
    """The person with this address. A new one cannot sign in until they have chosen a password."""
    defaults = {"name": name, "password": make_password(None)}
    return User.objects.get_or_create(email=clean_email(email), defaults=defaults)[0]

"""The two things that Teamlore takes from a SCIM user: an address and a name."""

from contextlib import suppress
from typing import Any

from workspaces.actions.people import clean_email
from workspaces.errors import Invalid
from workspaces.scim.schema import User


def address_of(user: User[Any]) -> str:
    """The primary address, else the work one, else the user name, else any. Empty if none is an address."""
    emails = user.emails or []
    candidates = [
        *(email.value for email in emails if email.primary),
        *(email.value for email in emails if (email.type or "").lower() == "work"),
        user.user_name,
        *(email.value for email in emails),
    ]
    for candidate in filter(None, candidates):
        with suppress(Invalid):
            return clean_email(candidate)
    return ""


def name_of(user: User[Any]) -> str:
    name = user.display_name
    if not name and user.name:
        name = " ".join(filter(None, [user.name.given_name, user.name.family_name])) or user.name.formatted
    return " ".join((name or "").split())[:100]

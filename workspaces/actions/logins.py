"""`lore login`: a machine asks, its person allows it in any browser, and the machine fetches a key."""

import re
import secrets

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from workspaces.actions.keys import create_key
from workspaces.actors import Actor
from workspaces.errors import Missing
from workspaces.models import Key, Login
from workspaces.tokens import digest, new_token

# No vowels, so no words; no digits, so nothing to mistake for a letter.
CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
GONE = "This code is not known, has expired, or was used or cancelled. Run `lore login` again."


def begin_login(machine: str, address: str) -> tuple[Login, str]:
    """Returns the login and its secret, which is not stored."""
    secret = new_token()
    login = Login.objects.create(
        code=_as_code("".join(secrets.choice(CODE_LETTERS) for _ in range(8))),
        digest=digest(secret),
        machine=re.sub(r"[^\w.-]", "", machine[:60]),
        address=address[:64],
    )
    return login, secret


def find_waiting(code: str) -> Login:
    if login := _live().filter(code=_as_code(code), allowed_by=None).first():
        return login
    raise Missing(GONE)


def allow_login(login: Login, *, actor: Actor, can_write: bool) -> None:
    membership = actor.workspace.memberships.get(user=actor.user)
    if not _live().filter(pk=login.pk, allowed_by=None).update(allowed_by=membership, can_write=can_write):
        raise Missing(GONE)


def cancel_login(login: Login) -> None:
    Login.objects.filter(pk=login.pk, allowed_by=None).delete()


@transaction.atomic
def finish_login(secret: str) -> tuple[Key, str] | None:
    """The key and its secret, once. None while the person has not answered."""
    login = _live().select_for_update().filter(digest=digest(secret)).first()
    if login is None:
        raise Missing(GONE)
    if login.allowed_by is None:
        return None
    made = create_key(str(login), actor=Actor.member(login.allowed_by), can_write=login.can_write)
    login.delete()
    return made


def forget_expired_logins() -> None:
    Login.objects.filter(created_at__lte=timezone.now() - Login.LIFETIME).delete()


def _live() -> QuerySet[Login]:
    return Login.objects.filter(created_at__gt=timezone.now() - Login.LIFETIME)


def _as_code(typed: str) -> str:
    letters = re.sub(r"[^A-Z]", "", typed.upper())
    return f"{letters[:4]}-{letters[4:]}"

"""Making and revoking keys, also by `lore login`."""

import re
import secrets
from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from workspaces import revocations
from workspaces.actions.audit import record
from workspaces.crypto import KEY_PREFIX, digest, new_token
from workspaces.errors import Invalid, Missing
from workspaces.models import Domain, Key, Login, Role, User
from workspaces.tenancy.actors import Actor

# No vowels, so no words; no digits, so nothing to mistake for a letter.
CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
GONE = "This code is not known, has expired, or was used or cancelled. Run `lore login` again."


def visible_keys(actor: Actor) -> QuerySet[Key]:
    keys = actor.workspace.keys.select_related("user").prefetch_related("domains").order_by("-created_at")
    return keys if actor.is_at_least(Role.ADMIN) else keys.filter(user=actor.user)


@transaction.atomic
def create_key(
    name: str,
    *,
    actor: Actor,
    can_write: bool = True,
    days: int | None = None,
    domains: Collection[Domain] = (),
    is_service: bool = False,
    is_admin: bool = False,
) -> tuple[Key, str]:
    """Returns the key and its secret, which is not stored. With no `domains` it is not narrowed."""
    if is_service or is_admin:
        actor.require(Role.ADMIN)
    if is_admin and (is_service or domains or not can_write):
        # It could make itself a wider key, so a limit on it would only seem to hold.
        raise Invalid(
            "A key for administration is your own, reads and writes, and reaches all your domains.",
            field="is_admin",
        )
    ends = [timezone.now() + timedelta(days=days)] if days else []
    if is_admin and actor.key and actor.key.expires_at:
        ends.append(actor.key.expires_at)
    if any(domain.pk not in actor.domains for domain in domains):
        raise Invalid("A key can only reach domains that you can.", field="domains")
    secret = new_token(KEY_PREFIX)
    key = actor.workspace.keys.create(
        user=None if is_service else actor.user,
        name=name,
        digest=digest(secret),
        ending=secret[-4:],
        can_write=can_write and actor.is_at_least(Role.MEMBER),
        is_narrowed=bool(domains),
        is_admin=is_admin,
        expires_at=min(ends, default=None),
    )
    key.domains.set(domains)
    record("service_key.created" if is_service else "key.created", key, actor=actor)
    if is_admin:
        record("key.made_for_administration", f"the key that ends in {key.ending}", actor=actor)
    return key, secret


@transaction.atomic
def revoke_key(key: Key, *, actor: Actor) -> None:
    if key.user_id != actor.id:
        actor.require(Role.ADMIN)
    if Key.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        record("key.revoked", key, actor=actor)
        revocations.record(revocations.Kind.KEY, key.workspace_id, id=key.pk)


def live_keys(user: User) -> QuerySet[Key]:
    keys = user.keys.filter(revoked_at=None).exclude(expires_at__lte=timezone.now())
    return keys.select_related("workspace").order_by("workspace__name", "-created_at")


def end_grants(user: User, why: str) -> None:
    """Whoever had the person's sign-in could have let an agent in, or allowed a `lore login`."""
    Login.objects.filter(allowed_by__user=user).delete()
    for key in live_keys(user).filter(grant__isnull=False):
        revoke_key(key, actor=Actor.system(key.workspace, f"Teamlore ({why})"))


# `lore login`: a machine asks, its person allows it in any browser, and the machine fetches a key.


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

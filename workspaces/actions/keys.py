from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from workspaces import revocations
from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.models import Domain, Key, Login, Role, User
from workspaces.tokens import KEY_PREFIX, digest, new_token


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
) -> tuple[Key, str]:
    """Returns the key and its secret, which is not stored. With no `domains` it is not narrowed."""
    if is_service:
        actor.require(Role.ADMIN)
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
        expires_at=timezone.now() + timedelta(days=days) if days else None,
    )
    key.domains.set(domains)
    record("service_key.created" if is_service else "key.created", key, actor=actor)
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

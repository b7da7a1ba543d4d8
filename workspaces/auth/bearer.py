"""From a request's key or OAuth token to an actor, for MCP and REST alike."""

import re
from dataclasses import replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.cache import cache
from django.db import connection
from django.http import HttpRequest
from django.utils import timezone

from workspaces import log_context
from workspaces.auth import limits
from workspaces.crypto import digest
from workspaces.errors import Unauthenticated, Unavailable
from workspaces.models import Key, Role, User, Workspace
from workspaces.oauth.models import Token
from workspaces.tenancy import raw_sql
from workspaces.tenancy.actors import Actor

# Writing the time of every call would make one key's requests queue on its row.
LAST_USE_PRECISION = timedelta(minutes=1)
# Less than a deleted workspace's grace period, so that nothing of it outlives the erasing.
CLIENT_NAME_KEPT = timedelta(days=7)
KEY = f"""
    SELECT {raw_sql.columns(Key, "key")}, {raw_sql.columns(Workspace, "workspace")},
        {raw_sql.columns(User, "person")}, membership.role
    FROM workspaces_key AS key JOIN workspaces_workspace AS workspace ON workspace.id = key.workspace_id
    LEFT JOIN workspaces_user AS person ON person.id = key.user_id
    LEFT JOIN workspaces_membership AS membership
        ON (membership.workspace_id, membership.user_id) = (key.workspace_id, key.user_id)
    WHERE
"""


def authenticate(request: HttpRequest, *, resource: str | None = None) -> Actor:
    """Takes keys only, unless `resource` names what OAuth tokens must have been issued for."""
    if not (found := digest_in(request)):
        ways = "Sign in from your tool, or send" if resource else "Send"
        raise Unauthenticated(f"{ways} a key as 'Authorization: Bearer KEY'. {_advice()}")
    key = _key("key.digest = %s", found) or _key_behind_token(found, resource)
    role = _role_of(key)
    # Here already, so that the log says whose request was refused.
    log_context.current().workspace = key.workspace.pk
    require_open(key.workspace)
    if settings.RATE_LIMIT:
        limits.count(
            f"requests:{key.pk}", settings.RATE_LIMIT, "This key is over its {limit} requests a minute"
        )
    client = cache.get(_client_slot(request, key)) or _tidy(
        request.headers.get("User-Agent", "").split("/")[0]
    )
    if not key.last_used_at or timezone.now() - key.last_used_at > LAST_USE_PRECISION:
        _note_use(key, client)
    return Actor(key.workspace, role if key.can_write else Role.VIEWER, key.user, key, client)


def require_open(workspace: Workspace) -> None:
    """Not a 401: the key may well be good, and clients keep what they could not send."""
    if workspace.closed_as_of:
        reason = "This workspace was restored from a backup, and is closed until an owner reopens it"
        raise Unavailable(f"{reason} at {settings.SITE_URL}", wait=60)


def introduce(request: HttpRequest, name: str, *, actor: Actor) -> Actor:
    """Older MCP clients give their name only when they connect, so it is kept for their later calls."""
    client = _tidy(name)
    if not actor.key or client in ("", actor.client):
        return actor
    cache.set(_client_slot(request, actor.key), client, CLIENT_NAME_KEPT.total_seconds())
    _note_use(actor.key, client)
    return replace(actor, client=client)


def workspace_id_behind(request: HttpRequest) -> UUID | None:
    """Whose key or token it carries. Whether that is in force is for `authenticate` to say."""
    found = digest_in(request)
    keys = Key.objects.values_list("workspace_id", flat=True)
    return keys.filter(digest=found).first() or keys.filter(grant__tokens__digest=found).first()


def is_in_force(key: Key) -> bool:
    try:
        _role_of(_key("key.id = %s", key.pk))
    except Unauthenticated:
        return False
    return True


def could_be_granted(role: Role, *, actor: Actor) -> bool:
    """Whether signing in again, with consent to write, would give this agent a role that it lacks."""
    if actor.is_at_least(role) or not actor.key:
        return False
    is_from_oauth = Key.objects.filter(pk=actor.key.pk, grant__isnull=False).exists()
    return is_from_oauth and _role_of(_key("key.id = %s", actor.key.pk)).rank >= role.rank


def digest_in(request: HttpRequest) -> str:
    scheme, _, secret = request.headers.get("Authorization", "").strip().partition(" ")
    return digest(secret.strip()) if scheme.lower() == "bearer" else ""


def _key_behind_token(found: str, resource: str | None) -> Key:
    token = Token.objects.select_related("grant").filter(digest=found, kind=Token.Kind.ACCESS).first()
    if token is None:
        raise Unauthenticated(f"This key is not known. {_advice()}")
    if token.grant.resource != resource:
        raise Unauthenticated(f"This token is only for {token.grant.resource}. Use a key here. {_advice()}")
    if token.is_expired:
        raise Unauthenticated("This token has expired. Refresh it, or sign in again.")
    return _key("key.id = %s", token.grant.key_id)


def _key(condition: str, value: str | UUID) -> Any:
    """With its workspace, its person, and the role that they have there if they still have one."""
    with connection.cursor() as cursor:
        cursor.execute(KEY + condition, [value])
        if (row := cursor.fetchone()) is None:
            return None
    key, workspace, user, role = raw_sql.split(row, connection.alias, Key, Workspace, User)
    key.workspace, key.user, key.role = workspace, user, role
    return key


def _role_of(key: Any) -> Role:
    if key.revoked_at or (key.user and not (key.role and key.user.is_active)):
        raise Unauthenticated(f"This key was revoked. {_advice()}")
    if key.is_expired:
        raise Unauthenticated(f"This key has expired. {_advice()}")
    if key.workspace.erase_after:
        raise Unauthenticated("This key's workspace has been deleted. An owner can still restore it.")
    return Role(key.role) if key.user else Role.MEMBER


def _advice() -> str:
    return f"Make one on the Connect page at {settings.SITE_URL}"


def _note_use(key: Key, client: str) -> None:
    Key.objects.filter(pk=key.pk).update(last_used_at=timezone.now(), last_client=client)


def _client_slot(request: HttpRequest, key: Key) -> str:
    # One key may serve several tools, which the user agent tells apart.
    return f"client:{key.pk}:{digest(request.headers.get('User-Agent', ''))}"


def _tidy(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9 ._-]", "", name[:60]).strip()

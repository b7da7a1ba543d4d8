"""From a request's key to an actor, for MCP and REST alike."""

import re
import time
from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.core.cache import cache
from django.db.models import OuterRef
from django.http import HttpRequest
from django.utils import timezone

from workspaces.actors import Actor
from workspaces.errors import Throttled, Unauthenticated
from workspaces.models import Key, Membership, Role
from workspaces.tokens import digest

# Writing the time of every call would make one key's requests queue on its row.
LAST_USE_PRECISION = timedelta(minutes=1)
CLIENT_NAME_KEPT = timedelta(days=30)


def authenticate(request: HttpRequest) -> Actor:
    key, role = _find_key(request)
    _count_request(key)
    client = cache.get(_client_slot(request, key)) or _tidy(
        request.headers.get("User-Agent", "").split("/")[0]
    )
    if not key.last_used_at or timezone.now() - key.last_used_at > LAST_USE_PRECISION:
        _note_use(key, client)
    return Actor(key.workspace, role if key.can_write else Role.VIEWER, key.user, key, client)


def introduce(request: HttpRequest, name: str, *, actor: Actor) -> Actor:
    """Older MCP clients give their name only when they connect, so it is kept for their later calls."""
    client = _tidy(name)
    if not actor.key or client in ("", actor.client):
        return actor
    cache.set(_client_slot(request, actor.key), client, CLIENT_NAME_KEPT.total_seconds())
    _note_use(actor.key, client)
    return replace(actor, client=client)


def _find_key(request: HttpRequest) -> tuple[Key, Role]:
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    advice = f"Make one on the Connect page at {settings.SITE_URL}"
    if scheme.lower() != "bearer":
        raise Unauthenticated(f"Send a key as 'Authorization: Bearer KEY'. {advice}")
    seat = Membership.objects.filter(workspace=OuterRef("workspace"), user=OuterRef("user"))
    keys = Key.objects.select_related("workspace", "user").annotate(role=seat.values("role"))
    key = keys.filter(digest=digest(token.strip())).first()
    if key is None:
        raise Unauthenticated(f"This key is not known. {advice}")
    if key.revoked_at or (key.user and not (key.role and key.user.is_active)):
        raise Unauthenticated(f"This key was revoked. {advice}")
    if key.is_expired:
        raise Unauthenticated(f"This key has expired. {advice}")
    if key.workspace.erase_after:
        raise Unauthenticated("This key's workspace has been deleted. An owner can still restore it.")
    return key, Role(key.role) if key.user else Role.MEMBER


def _count_request(key: Key) -> None:
    if not settings.RATE_LIMIT:
        return
    minute, second = divmod(int(time.time()), 60)
    counter = f"requests:{key.pk}:{minute}"
    cache.add(counter, 0, timeout=120)
    try:
        count = cache.incr(counter) or 0
    except ValueError:
        # The cache was emptied between the two calls.
        return
    if count > settings.RATE_LIMIT:
        wait = 60 - second
        message = f"This key is over its {settings.RATE_LIMIT} requests a minute. Try again in {wait} s."
        raise Throttled(message, wait=wait)


def _note_use(key: Key, client: str) -> None:
    Key.objects.filter(pk=key.pk).update(last_used_at=timezone.now(), last_client=client)


def _client_slot(request: HttpRequest, key: Key) -> str:
    # One key may serve several tools, which the user agent tells apart.
    return f"client:{key.pk}:{digest(request.headers.get('User-Agent', ''))}"


def _tidy(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9 ._-]", "", name[:60]).strip()

"""The clients that Teamlore knows, from what they say of themselves (RFC 7591)."""

import json
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from workspaces.errors import Invalid
from workspaces.oauth import redirects
from workspaces.oauth.models import NAME_LIMIT, Client

MOST_REDIRECTS = 10
UNAPPROVED_KEPT = timedelta(days=7)


def read_metadata(body: bytes) -> dict[str, Any]:
    try:
        metadata = json.loads(body)
    except (ValueError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict):
        raise Invalid("A client's metadata must be a JSON object.")
    return metadata


def save_client(client_id: str, metadata: dict[str, Any], *, fetch_failure: str = "") -> Client:
    """Only the name and the redirects are the client's to choose; the rest is the same for all."""
    grant_types = metadata.get("grant_types") or ["authorization_code"]
    if not isinstance(grant_types, list) or "authorization_code" not in grant_types:
        raise Invalid("grant_types must include authorization_code. A program with no browser needs a key.")
    described = {
        "name": _name(metadata.get("client_name")),
        "redirect_uris": _redirect_uris(metadata.get("redirect_uris")),
        "described_at": timezone.now(),
        "fetch_failure": fetch_failure,
    }
    return Client.objects.update_or_create(client_id=client_id, defaults=described)[0]


def find_client(client_id: str | None) -> Client | None:
    if not client_id or not client_id.isprintable():
        return None
    return Client.objects.filter(pk=client_id).first()


def forget_unapproved() -> None:
    """Anyone can register. An approved client stays, since it keeps its id to sign in again with."""
    Client.objects.filter(grants=None, described_at__lt=timezone.now() - UNAPPROVED_KEPT).delete()


def _name(name: Any) -> str:
    if not isinstance(name, str | None):
        raise Invalid("client_name must be a string.")
    # Invisible characters, such as those that reverse text, could disguise it on the consent page.
    words = ("".join(filter(str.isprintable, word)) for word in (name or "").split())
    return " ".join(filter(None, words))[:NAME_LIMIT] or "An unnamed agent"


def _redirect_uris(uris: Any) -> list[str]:
    if not isinstance(uris, list) or not 0 < len(uris) <= MOST_REDIRECTS:
        raise Invalid(f"redirect_uris must list 1 to {MOST_REDIRECTS} addresses.", field="redirect_uris")
    if not all(isinstance(uri, str) and redirects.is_acceptable(uri) for uri in uris):
        schemes = ", ".join([*settings.OAUTH_APP_SCHEMES, "or a reversed domain"])
        rule = f"must be https, http on loopback, or an app's scheme ({schemes})"
        raise Invalid(f"A redirect URI {rule}, with no fragment, user or wildcard.", field="redirect_uris")
    return uris

"""The clients that Teamlore knows, from what they say of themselves."""

import json
from datetime import timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import requests
from django.conf import settings
from django.utils import timezone

from workspaces.auth import limits
from workspaces.errors import Invalid
from workspaces.models import User
from workspaces.oauth import redirects
from workspaces.oauth.models import NAME_LIMIT, Client

MOST_REDIRECTS = 10
UNAPPROVED_KEPT = timedelta(days=7)

FRESH_FOR = timedelta(hours=1)
FETCHES_A_MINUTE = 10
TIMEOUT_SECONDS = 5
SIZE_LIMIT = 16 * 1024
# A host that turns servers away, or is in trouble, has not said that there is no such client.
TURNED_AWAY = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)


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


class Unreachable(Invalid):
    pass


def is_document(client_id: str) -> bool:
    return "://" in client_id


def load(address: str, redirect_uri: str, *, user: User) -> None:
    """Brings the client up to date with its document."""
    _check_address(address)
    known = find_client(address)
    if known and known.publisher and timezone.now() - known.described_at < FRESH_FOR:
        return
    limits.count(
        f"documents:{user.pk}", FETCHES_A_MINUTE, "Teamlore looks up {limit} agents a minute for you"
    )
    try:
        metadata = read_metadata(_fetch(address))
    except Unreachable as failure:
        if not (known and known.publisher and redirects.is_registered(redirect_uri, known.redirect_uris)):
            _register_instead(address, redirect_uri, failure)
        return
    if metadata.get("client_id") != address:
        raise Invalid("The agent's metadata document describes another client.")
    save_client(address, metadata)


def _register_instead(address: str, redirect_uri: str, failure: Unreachable) -> None:
    """A client that was offered documents does not fall back to registering, so that is done for it."""
    target = redirects.split(redirect_uri)
    is_its_own = target and (target.scheme, target.netloc) == ("https", urlsplit(address).netloc)
    if not (is_its_own or (target and redirects.is_on_this_computer(redirect_uri))):
        raise failure
    save_client(address, {"redirect_uris": [redirect_uri]}, fetch_failure=str(failure))


def _check_address(address: str) -> None:
    """The list of hosts is what keeps a stranger's link from making this server call anywhere."""
    parts = redirects.split(address)
    if not parts or parts.scheme != "https" or not parts.path or {".", ".."} & set(parts.path.split("/")):
        raise Invalid("The address of an agent's metadata document must be https, with a plain path.")
    if parts.netloc not in settings.OAUTH_CLIENT_HOSTS:
        raise Invalid(
            f"This agent is described at {parts.netloc}, which this server does not trust. Use a key, "
            "or ask its operator to add that host to TEAMLORE_OAUTH_CLIENT_HOSTS."
        )


def _fetch(address: str) -> bytes:
    body = b""
    try:
        with requests.get(address, timeout=TIMEOUT_SECONDS, stream=True, allow_redirects=False) as response:
            if (status := response.status_code) != HTTPStatus.OK:
                is_away = status in TURNED_AWAY or status >= HTTPStatus.INTERNAL_SERVER_ERROR
                refusal = Unreachable if is_away else Invalid
                raise refusal(f"The agent's metadata document answered with {status}.")
            for chunk in response.iter_content(SIZE_LIMIT):
                body += chunk
                if len(body) > SIZE_LIMIT:
                    raise Invalid(f"The agent's metadata document is over {SIZE_LIMIT // 1024} KB.")
    except requests.RequestException:
        raise Unreachable(f"Teamlore could not reach {address}, which describes this agent.") from None
    return body

"""Clients whose id is the address of a document that describes them."""

from datetime import timedelta
from http import HTTPStatus
from urllib.parse import urlsplit

import requests
from django.conf import settings
from django.utils import timezone

from workspaces import rates
from workspaces.errors import Invalid
from workspaces.models import User
from workspaces.oauth import redirects, registry

FRESH_FOR = timedelta(hours=1)
FETCHES_A_MINUTE = 10
TIMEOUT_SECONDS = 5
SIZE_LIMIT = 16 * 1024
# A host that turns servers away, or is in trouble, has not said that there is no such client.
TURNED_AWAY = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)


class Unreachable(Invalid):
    pass


def is_document(client_id: str) -> bool:
    return "://" in client_id


def load(address: str, redirect_uri: str, *, user: User) -> None:
    """Brings the client up to date with its document."""
    _check_address(address)
    known = registry.find_client(address)
    if known and known.publisher and timezone.now() - known.described_at < FRESH_FOR:
        return
    rates.count(f"documents:{user.pk}", FETCHES_A_MINUTE, "Teamlore looks up {limit} agents a minute for you")
    try:
        metadata = registry.read_metadata(_fetch(address))
    except Unreachable as failure:
        if not (known and known.publisher and redirects.is_registered(redirect_uri, known.redirect_uris)):
            _register_instead(address, redirect_uri, failure)
        return
    if metadata.get("client_id") != address:
        raise Invalid("The agent's metadata document describes another client.")
    registry.save_client(address, metadata)


def _register_instead(address: str, redirect_uri: str, failure: Unreachable) -> None:
    """A client that was offered documents does not fall back to registering, so that is done for it."""
    target = redirects.split(redirect_uri)
    is_its_own = target and (target.scheme, target.netloc) == ("https", urlsplit(address).netloc)
    if not (is_its_own or (target and redirects.is_on_this_computer(redirect_uri))):
        raise failure
    registry.save_client(address, {"redirect_uris": [redirect_uri]}, fetch_failure=str(failure))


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

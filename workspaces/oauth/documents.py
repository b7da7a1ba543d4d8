"""Clients whose id is the address of a document that describes them."""

from datetime import timedelta
from http import HTTPStatus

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


def is_document(client_id: str) -> bool:
    return "://" in client_id


def load(address: str, *, user: User) -> None:
    """Brings the client up to date with its document."""
    _check_address(address)
    known = registry.find_client(address)
    if known and timezone.now() - known.described_at < FRESH_FOR:
        return
    rates.count(f"documents:{user.pk}", FETCHES_A_MINUTE, "Teamlore looks up {limit} agents a minute for you")
    metadata = registry.read_metadata(_fetch(address))
    if metadata.get("client_id") != address:
        raise Invalid("The agent's metadata document describes another client.")
    registry.save_client(address, metadata)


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
            if response.status_code != HTTPStatus.OK:
                raise Invalid(f"The agent's metadata document answered with {response.status_code}.")
            for chunk in response.iter_content(SIZE_LIMIT):
                body += chunk
                if len(body) > SIZE_LIMIT:
                    raise Invalid(f"The agent's metadata document is over {SIZE_LIMIT // 1024} KB.")
    except requests.RequestException:
        raise Invalid(
            f"Teamlore could not reach {address}, which describes this agent. If this server has no way "
            "out, its operator can set TEAMLORE_OAUTH_CLIENT_HOSTS to nothing, and agents register instead."
        ) from None
    return body

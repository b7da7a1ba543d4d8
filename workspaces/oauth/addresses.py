"""What Teamlore calls itself in OAuth, and what a request may ask of it."""

from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.http import HttpRequest, QueryDict
from django.urls import reverse

from workspaces.oauth.models import Scope
from workspaces.oauth.redirects import LOOPBACK


def issuer() -> str:
    # With a path, so that its metadata has one too. Some clients drop a configured key as soon as
    # a well-known address at the root answers.
    return f"{settings.SITE_URL}/oauth"


def resource() -> str:
    return f"{settings.SITE_URL}/mcp"


def resource_as_reached(request: HttpRequest) -> str:
    """A client insists on the spelling that it was configured with."""
    return f"{_origin(request)}/mcp"


def is_resource(address: str) -> bool:
    bare = address.partition("?")[0].removesuffix("/").lower()
    return any(bare == f"{origin}/mcp".lower() for origin in _origins())


def challenge(request: HttpRequest, error: str = "") -> str:
    """The WWW-Authenticate header that sends a client to sign in."""
    parts = {
        "realm": "Teamlore",
        "error": error,
        "resource_metadata": _origin(request) + reverse("oauth_resource"),
        "scope": " ".join(Scope.values),
    }
    return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in parts.items() if value)


def _origin(request: HttpRequest) -> str:
    reached = (origin for origin in _origins() if urlsplit(origin).netloc == request.get_host())
    return next(reached, settings.SITE_URL)


def _origins() -> list[str]:
    """A server on someone's own computer is localhost as often as 127.0.0.1."""
    site = urlsplit(settings.SITE_URL)
    port = f":{site.port}" if site.port else ""
    aliases = ("127.0.0.1", "localhost", "[::1]") if site.hostname in LOOPBACK else ()
    return [settings.SITE_URL, *(f"{site.scheme}://{host}{port}" for host in aliases)]


def only(names: str, given: QueryDict) -> str:
    """oauthlib makes every parameter an attribute of its request, so it gets none but those expected."""
    return urlencode([(name, value) for name in names.split() for value in given.getlist(name) if value])

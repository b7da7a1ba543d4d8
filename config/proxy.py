"""Who a request is from, and whether it came by TLS. Only the proxies that were counted are believed."""

import ipaddress

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from workspaces.middleware import Handler
from workspaces.regions.middleware import HEADER


def behind_proxies(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        # The nginx of `teamlore serve` is not counted. It comes by a socket that has no address.
        peer = request.META.pop("HTTP_TEAMLORE_PEER", "")
        request.META["REMOTE_ADDR"] = request.META.get("REMOTE_ADDR") or peer
        if client := _client(request):
            request.META["REMOTE_ADDR"] = client
        request.META["wsgi.url_scheme"] = _scheme(request)
        return get_response(request)

    return middleware


def _client(request: HttpRequest) -> str | None:
    """Each proxy adds its caller on the right. What stands further left, the client may have made up."""
    callers = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    if not 0 < settings.PROXY_COUNT <= len(callers):
        return None
    try:
        return str(ipaddress.ip_address(_bare(callers[-settings.PROXY_COUNT].strip())))
    except ValueError:
        return None


def _bare(address: str) -> str:
    """Some load balancers add the caller's port."""
    if address.startswith("["):
        address = address[1:].partition("]")[0]
    return address.partition(":" if address.count(":") == 1 else "%")[0]


def _scheme(request: HttpRequest) -> str:
    """The site's own unless a proxy says otherwise, so that a silent one causes no endless redirect."""
    said = request.META.get("HTTP_X_FORWARDED_PROTO", "").partition(",")[0].strip().lower()
    # Another region's node may come by plain HTTP, on behalf of a client who did not.
    if settings.PROXY_COUNT > 0 and said in ("http", "https") and HEADER not in request.headers:
        return said
    return "https" if settings.SECURE_SSL_REDIRECT else "http"

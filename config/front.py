"""What the application tells the nginx in front of it. `config/ops/services/front.py` is the other side."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import Resolver404, URLResolver, get_resolver, resolve

from config.ops.services.front import Route
from workspaces.auth import bearer
from workspaces.auth.limits import USUAL_MEGABYTES, TooLarge, megabytes_for
from workspaces.errors import error_page
from workspaces.middleware import Handler
from workspaces.models import Workspace
from workspaces.scim.models import Connection
from workspaces.tenancy.outages import DatabaseAway
from workspaces.tenancy.sharing import heavy_methods

# nginx sets it, and drops a client's.
QUESTION = "Teamlore-Question"


def special_routes() -> list[Route]:
    """Those that take large bodies or do bulk work."""
    return [
        Route(pattern=pattern, megabytes=megabytes_for(view), heavy_methods=list(heavy_methods(view)))
        for pattern, view in _routes(get_resolver().url_patterns, "^/")
        if megabytes_for(view) > USUAL_MEGABYTES or heavy_methods(view)
    ]


def _routes(entries: Iterable[Any], start: str) -> Iterator[tuple[str, Any]]:
    for entry in entries:
        # nginx would make a variable of each named group.
        pattern = start + re.sub(r"\?P<\w+>", "?:", entry.pattern.regex.pattern.removeprefix("^"))
        if isinstance(entry, URLResolver):
            yield from _routes(entry.url_patterns, pattern)
        else:
            yield pattern, entry.callback


def answer_questions(get_response: Handler) -> Handler:
    """nginx asks them with the address and the headers of a request whose body it has not read."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not (question := request.headers.get(QUESTION)):
            return get_response(request)
        with suppress(Resolver404):
            request.resolver_match = resolve(request.path_info)
        if question == "sender":
            return HttpResponse(status=204 if _is_known(request) else 401)
        refusal = TooLarge(megabytes_for(request.resolver_match and request.resolver_match.func))
        return error_page(request, refusal.status, "Too large", str(refusal))

    return middleware


def _is_known(request: HttpRequest) -> bool:
    """Whether the sender may do what it asks is for the route to say, once the body is there."""
    # A webhook's signature is of its body, so until then only its address vouches for it.
    hooked = request.resolver_match and request.resolver_match.kwargs.get("workspace_id")
    # With the database away, the route's own answer says most.
    with suppress(DatabaseAway):
        return bool(
            bearer.workspace_id_behind(request)
            or Connection.objects.filter(digest=bearer.digest_in(request) or "none").exists()
            or SESSION_KEY in SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
            or (hooked and Workspace.objects.filter(pk=hooked).exists())
        )
    return True

"""Requests for content that this node cannot reach: passed on if others can, else answered with a 503.

A request is passed on to its region's nodes as a stream, which is neither parsed nor kept. A redirect would
not do: clients drop their key when the host changes, and browsers their session.
"""

import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from wsgiref.util import is_hop_by_hop

import urllib3
from django.conf import settings
from django.core import signing
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.template.loader import render_to_string
from django.urls import Resolver404, resolve

from workspaces.auth import bearer
from workspaces.auth.access import memberships_in_sight
from workspaces.errors import Refusal, Unavailable, error_page, wants_json
from workspaces.middleware import Handler
from workspaces.models import Workspace
from workspaces.tenancy import outages, regions
from workspaces.tenancy.regions import Region, RegionAway

AGENTS_ROUTES = ("/api/", "/mcp")

HEADER = "Teamlore-Relay"
# Clocks may differ, and an upload may wait in a proxy.
SIGNATURE_SECONDS = 600
TIMEOUT = urllib3.Timeout(connect=3, read=60)
# Of a web process's eight threads.
AT_ONCE = 5
QUEUE_SECONDS = 5
CHUNK_BYTES = 2**16


def region_of(request: HttpRequest) -> Region | None:
    """None if any node can answer it, if only with a refusal."""
    which = _workspace_of(request)
    name = which and Workspace.objects.filter(which).values_list("region", flat=True).first()
    return regions.get(name) if name else None


def _workspace_of(request: HttpRequest) -> Q | None:
    try:
        # Kept on the request, so that one that is passed on is logged under its route.
        request.resolver_match = resolve(request.path_info)
    except Resolver404:
        return None
    parts = request.resolver_match.kwargs
    if "workspace" in parts:
        return Q(slug=parts["workspace"])
    if "workspace_id" in parts:
        return Q(pk=parts["workspace_id"])
    if request.path_info.startswith(AGENTS_ROUTES) and (found := bearer.workspace_id_behind(request)):
        return Q(pk=found)
    return None


def send(request: HttpRequest, region: Region) -> StreamingHttpResponse:
    if not outages.may_try(region.url):
        raise RegionAway(region)
    # Leaves some threads to the other regions, however long this one keeps its requests waiting.
    places = _places(region.url)
    if not places.acquire(timeout=QUEUE_SECONDS):
        outages.note(region.url)
        raise RegionAway(region)
    try:
        answer = _ask(request, region)
    finally:
        places.release()
    # The region's own proxy says so when none of its nodes answers.
    if answer.status in (502, 504):
        answer.close()
        raise RegionAway(region)
    response = StreamingHttpResponse(_content(answer), status=answer.status)
    del response["Content-Type"]
    for name, value in answer.headers.items():
        if name.lower() == "set-cookie":
            response.cookies.load(value)
        elif not is_hop_by_hop(name) and name.lower() not in ("date", "server"):
            response[name] = answer.headers[name]
    return response


def receive(request: HttpRequest) -> bool:
    """Whether another node sent it, so that it goes no further. It gets its first addresses back."""
    if HEADER not in request.headers:
        return False
    # Even a bad one is not passed on, or nodes with different secrets would do so for ever.
    with suppress(signing.BadSignature):
        request.META |= signing.loads(request.headers[HEADER], salt=HEADER, max_age=SIGNATURE_SECONDS)
    return True


def _ask(request: HttpRequest, region: Region) -> urllib3.BaseHTTPResponse:
    chunks = iter(lambda: request.read(CHUNK_BYTES), b"")
    try:
        answer = _pool().urlopen(
            str(request.method),
            region.url + request.get_full_path(),
            body=chunks if request.headers.get("Content-Length") else None,
            headers=_headers(request),
            redirect=False,
            preload_content=False,
        )
    except urllib3.exceptions.HTTPError as error:
        # A refused connection costs no time, though urllib3 counts it among the timeouts.
        if type(error) is urllib3.exceptions.ConnectTimeoutError:
            outages.note(region.url)
        raise RegionAway(region) from None
    outages.forget(region.url)
    return answer


@cache
def _places(url: str) -> threading.Semaphore:
    return threading.Semaphore(AT_ONCE)


@cache
def _pool() -> urllib3.PoolManager:
    return urllib3.PoolManager(maxsize=AT_ONCE, retries=False, timeout=TIMEOUT)


def _headers(request: HttpRequest) -> dict[str, str]:
    origin = {
        "HTTP_HOST": request.get_host(),
        "REMOTE_ADDR": request.META.get("REMOTE_ADDR", ""),
        "wsgi.url_scheme": request.scheme,
    }
    own = {HEADER: signing.dumps(origin, salt=HEADER)}
    kept = {name: value for name, value in request.headers.items() if value and not is_hop_by_hop(name)}
    return {name: value for name, value in kept.items() if name not in ("Host", "Expect")} | own


def _content(answer: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    try:
        yield from answer.stream(CHUNK_BYTES, decode_content=False)
    finally:
        # A connection that was read to its end is back in the pool by now.
        answer.close()


def relay_to_region(get_response: Handler) -> Handler:
    """It stands before everything that reads a body, such as the CSRF check."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if receive(request) or all(region.database for region in regions.everywhere()):
            return get_response(request)
        try:
            region = region_of(request)
            if region and region.url and not region.database:
                return send(request, region)
        except (Unavailable, outages.DatabaseAway) as error:
            if not (isinstance(error, RegionAway) and _may_be_tried_here(request)):
                return _unavailable(request, error)
        except Refusal as refusal:
            return JsonResponse({"detail": str(refusal)}, status=refusal.status)
        return get_response(request)

    return middleware


def _may_be_tried_here(request: HttpRequest) -> bool:
    """Members, keys and billing need no region. A body that may hold content is never parsed here."""
    if request.headers.get("Content-Length", "0") in ("", "0"):
        return True
    assert request.resolver_match
    app = request.resolver_match.func.__module__.partition(".")[0]
    return app not in settings.REGIONAL_APPS and not vars(request)["_read_started"]


class OutageMiddleware:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        try:
            # Asked here, since Django makes a 500 of any error in the middleware that asks next.
            bool(request.user.pk)
        except outages.DatabaseAway as error:
            return _unavailable(request, error)
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _unavailable(request, error) if outages.explain(error) else None


def _unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    refusal = outages.explain(error)
    assert refusal
    if wants_json(request):
        response = error_page(request, refusal.status, "", str(refusal))
    else:
        response = HttpResponse(_page(request, refusal), status=refusal.status)
    for name, value in refusal.headers.items():
        response[name] = value
    return response


def _page(request: HttpRequest, refusal: Unavailable) -> str:
    """Rendered without the request, whose person and messages may need the database that is away."""
    others = []
    if actor := getattr(request, "actor", None):
        with suppress(outages.DatabaseAway):
            elsewhere = memberships_in_sight(request).exclude(workspace__region=actor.workspace.region)
            others = [membership.workspace for membership in elsewhere.order_by("workspace__name")]
    workspace = actor.workspace if actor and isinstance(refusal, RegionAway) else None
    context = {"detail": refusal, "workspace": workspace, "others": others, "again": request.method == "GET"}
    return render_to_string("workspaces/away.html", context)

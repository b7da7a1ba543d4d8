"""Gives each request an id, one line in the log, and its place in the metrics."""

import logging
import re
import time
import uuid

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string

from config.ops.monitoring import metrics
from workspaces import log_context
from workspaces.errors import wants_json
from workspaces.middleware import Handler

logger = logging.getLogger(__name__)

SANE_ID = re.compile(r"[A-Za-z0-9._:=+/-]{1,128}")
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
STATIC, UNMATCHED = "static", "unmatched"
# Asked for all day, and of no interest while they work.
ROUTINE = {"/healthz", "/readyz", "/metrics", STATIC}


def observe(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        began = time.perf_counter()
        with log_context.following(log_context.LogContext(_identify(request))) as followed:
            response = get_response(request)
            response["X-Request-ID"] = followed.request_id
            _report(request, response.status_code, time.perf_counter() - began)
        return response

    return middleware


def server_error(request: HttpRequest) -> HttpResponse:
    request_id = log_context.current().request_id
    detail = f"The fault is in the server's log, under the request id {request_id}. Try again."
    if wants_json(request):
        return JsonResponse({"detail": detail, "request_id": request_id}, status=500)
    # Without the request, whose session and user may be what failed.
    page = render_to_string("error.html", {"title": "Something went wrong", "detail": detail})
    return HttpResponse(page, status=500)


def _identify(request: HttpRequest) -> str:
    """A proxy's id is kept. Ours takes its place in the headers, so that it goes on to another region."""
    if not SANE_ID.fullmatch(request.META.get("HTTP_X_REQUEST_ID", "")):
        request.META["HTTP_X_REQUEST_ID"] = uuid.uuid4().hex
    return str(request.META["HTTP_X_REQUEST_ID"])


def _report(request: HttpRequest, status: int, seconds: float) -> None:
    route, tools = _route(request), log_context.current().tools
    method = request.method if request.method in METHODS else "other"
    metrics.REQUESTS.labels(route, method, status).inc()
    metrics.REQUEST_SECONDS.labels(route).observe(seconds)
    for tool in tools:
        metrics.TOOL_CALLS.labels(tool.name, tool.outcome).inc()
    details = {
        "method": method,
        "route": route,
        "status": status,
        "duration_ms": round(seconds * 1000, 1),
        "tool": ",".join(tool.name for tool in tools),
    }
    logger.log(_level(route, status), "request", extra={"details": details})


def _route(request: HttpRequest) -> str:
    """The pattern, since a path may hold a token or a workspace's name."""
    if request.resolver_match:
        return f"/{request.resolver_match.route}"
    return STATIC if request.path.startswith(settings.STATIC_URL) else UNMATCHED


def _level(route: str, status: int) -> int:
    if status >= 500:
        return logging.ERROR if status == 500 else logging.WARNING
    return logging.DEBUG if route in ROUTINE and status < 400 else logging.INFO

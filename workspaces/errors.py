"""Why an action was refused. Every entry point shows the message as it is, so it says what to do next."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

PROGRAMS_ROUTES = ("/api/", "/mcp", "/scim/")


class Refusal(Exception):
    status = 400
    headers: dict[str, str] = {}


class Invalid(Refusal):
    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Unauthenticated(Refusal):
    status = 401
    headers = {"WWW-Authenticate": 'Bearer realm="Teamlore"'}


class Denied(Refusal):
    status = 403


class Missing(Refusal):
    status = 404


class Conflict(Refusal):
    """The request made sense once, but something else got there first."""

    status = 409


class RetryLater(Refusal):
    """The same request will work later."""

    def __init__(self, message: str, *, wait: int) -> None:
        super().__init__(message)
        self.headers = {"Retry-After": str(wait)}


class Throttled(RetryLater):
    status = 429


class Unavailable(RetryLater):
    status = 503


@contextmanager
def unique_or(refusal: Refusal) -> Iterator[None]:
    """A transaction in which a broken constraint becomes this refusal."""
    try:
        with transaction.atomic():
            yield
    except IntegrityError:
        raise refusal from None


def wants_json(request: HttpRequest) -> bool:
    """Also for htmx: the pages' script shows an error's `detail` as a message."""
    return request.path.startswith(PROGRAMS_ROUTES) or "HX-Request" in request.headers


def error_page(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    if wants_json(request):
        return JsonResponse({"detail": detail}, status=status)
    return render(request, "error.html", {"title": title, "detail": detail}, status=status)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "There is nothing at this address, or it belongs to a workspace that you are not in."
    if request.path.startswith("/api/"):
        detail = "There is no such route. /api/v1/docs lists them; none ends in a slash."
    return error_page(request, 404, "Not found", detail)

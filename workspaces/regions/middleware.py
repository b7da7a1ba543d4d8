"""Requests for content that this node cannot reach: passed on if others can, else answered with a 503."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string

from workspaces.access import memberships_in_sight
from workspaces.errors import Refusal, Unavailable
from workspaces.middleware import Handler
from workspaces.pages.errors import error_page, wants_json
from workspaces.regions import catalogue, destination, outages, relay


def relay_to_region(get_response: Handler) -> Handler:
    """It stands before everything that reads a body, such as the CSRF check."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if relay.receive(request) or all(region.database for region in catalogue.everywhere()):
            return get_response(request)
        try:
            region = destination.region_of(request)
            if region and region.url and not region.database:
                return relay.send(request, region)
        except (Unavailable, outages.DatabaseAway) as error:
            return _unavailable(request, error)
        except Refusal as refusal:
            return JsonResponse({"detail": str(refusal)}, status=refusal.status)
        return get_response(request)

    return middleware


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
    context = {"detail": refusal, "others": others, "again": request.method == "GET"}
    return render_to_string("workspaces/away.html", context)

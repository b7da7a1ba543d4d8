"""What every trip to a provider and back has in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect

from workspaces.access import UserRequest, View, public
from workspaces.errors import Missing, Refusal
from workspaces.models import User
from workspaces.signon import attempts, passes
from workspaces.signon.models import Connection
from workspaces.signon.providers import provider_of


def step(view: Callable[..., HttpResponseBase]) -> View:
    """A public page of the trip. A refusal becomes a page that gives its reason."""

    @wraps(view)
    def explained(request: UserRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            response = view(request, **kwargs)
        except Missing as refusal:
            raise Http404 from refusal
        except Refusal as refusal:
            response = refused(request, refusal)
        add_never_cache_headers(response)
        return response

    return public(explained)


def refused(request: UserRequest, refusal: Refusal, *, then: str = "") -> HttpResponse:
    context = {"reason": str(refusal), "then": then}
    return render(request, "signon/refused.html", context, status=refusal.status)


def leave_for(request: UserRequest, connection: Connection, *, is_test: bool = False) -> HttpResponse:
    attempt = attempts.begin(request, connection, next_url=wanted_page(request), is_test=is_test)
    return leave(request, provider_of(connection).departure(attempt))


def leave(request: UserRequest, url: str) -> HttpResponse:
    """By a page that moves on at once: `form-action 'self'` forbids a redirect elsewhere after a form."""
    if request.htmx:
        return HttpResponseClientRedirect(url)
    return render(request, "signon/leaving.html", {"url": url})


def own_sign_in(request: UserRequest) -> User | None:
    """Whoever is signed in here by a credential of their own."""
    return request.user if request.user.is_authenticated and not passes.confinement(request) else None


def landing(next_url: str, *, is_newcomer: bool) -> str:
    """A newcomer's invitation was accepted on the way in, so its page would say that it has run out."""
    is_spent = is_newcomer and next_url.startswith(reverse("join", args=["-"]).removesuffix("-/"))
    return "" if is_spent else next_url


def wanted_page(request: UserRequest) -> str:
    page = request.POST.get("next") or request.GET.get("next", "")
    is_ours = page.startswith("/") and page.isprintable() and url_has_allowed_host_and_scheme(page, None)
    return page if is_ours else ""

"""The rule that each route declares, and the guards of a workspace's pages.

A test fails on a route that declares none.
"""

from collections.abc import Callable
from datetime import timedelta
from enum import StrEnum
from functools import wraps
from typing import Any, TypeVar

from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render, resolve_url
from django.urls import URLResolver
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from workspaces.adapter import get_adapter
from workspaces.errors import Denied, Missing, Refusal, RetryLater, error_page
from workspaces.models import Membership, Role, User
from workspaces.tenancy import scope, sharing
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.regions import RegionAway

View = Callable[..., HttpResponseBase]
AnyView = TypeVar("AnyView", bound=View)

VISIT_PRECISION = timedelta(hours=1)
SIGNED_OUT = "You were signed out. Sign in again in a new tab, then come back here and save."
# Recovery codes alone are none.
SECOND_FACTORS = ["totp", "webauthn"]


class Rule(StrEnum):
    """For routes that no role governs."""

    PUBLIC = "public"
    SIGNED_IN = "signed in"
    OPERATOR = "operator"
    # The request carries a credential of the route's own, such as a forge's signature.
    SIGNATURE = "signature"


class UserRequest(HttpRequest):
    user: User
    htmx: HtmxDetails


class MemberRequest(UserRequest):
    actor: Actor


def declare(view: AnyView, rule: Rule | Role) -> AnyView:
    vars(view)["rule"] = rule
    return view


def declared(included: Any, rule: Rule) -> Any:
    """States the rule that a library's views already enforce. It takes what `include` returns."""
    for route in getattr(included[0], "urlpatterns", included[0]):
        if isinstance(route, URLResolver):
            declared([route.url_patterns], rule)
        else:
            vars(route.callback).setdefault("rule", rule)
    return included


def public(view: AnyView) -> AnyView:
    return declare(view, Rule.PUBLIC)


def signed_in(view: View) -> View:
    return declare(_login_required(view), Rule.SIGNED_IN)


def requires(role: Role) -> Callable[[View], View]:
    """Runs a page in its workspace's scope. An outsider gets 404, a member without the role 403."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: MemberRequest, workspace: str, **kwargs: Any) -> HttpResponseBase:
            memberships = Membership.objects.select_related("workspace", "user")
            membership = get_object_or_404(memberships, user=request.user, workspace__slug=workspace)
            if obstacle := obstacle_for(request, membership):
                return obstacle
            _note_visit(membership)
            with scope.enter(Actor.member(membership)) as request.actor:
                try:
                    request.actor.require(role)
                    sharing.admit(request, membership.workspace_id)
                    response = view(request, **kwargs)
                except Refusal as refusal:
                    response = _explain(request, refusal)
            # A page and its fragment share a URL, and both hold content.
            add_never_cache_headers(response)
            return response

        return declare(_login_required(guarded), role)

    return decorate


def memberships_in_sight(request: HttpRequest) -> QuerySet[Membership]:
    """A sign-in that rests on one workspace's provider does not even learn the names of the others."""
    memberships = Membership.objects.filter(user=request.user.pk).select_related("workspace")
    only = getattr(request, "only_workspace", None)
    return memberships.filter(workspace=only) if only else memberships


def obstacle_for(request: HttpRequest, membership: Membership) -> HttpResponseBase | None:
    return get_adapter().guard(request, membership)


def back(request: MemberRequest) -> HttpResponse:
    """To the page that sent the form."""
    page = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(page, request.get_host())
    return redirect(page if is_ours else request.actor.workspace)


def done(request: MemberRequest, message: str, route: str = "") -> HttpResponse:
    """Reports a success on that page of the workspace, or else on the page that sent the form."""
    messages.success(request, message)
    return redirect(route, request.actor.workspace.slug) if route else back(request)


def _note_visit(membership: Membership) -> None:
    if not membership.last_visit_at or timezone.now() - membership.last_visit_at > VISIT_PRECISION:
        Membership.objects.filter(pk=membership.pk).update(last_visit_at=timezone.now())


def _login_required(view: View) -> View:
    @wraps(view)
    def guarded(request: UserRequest, **kwargs: Any) -> HttpResponseBase:
        # htmx would follow the redirect and put the sign-in page inside the current one.
        if request.htmx and not request.user.is_authenticated:
            if request.method != "POST" and not request.htmx.history_restore_request:
                return HttpResponseClientRefresh()
            # The page stays, with what was typed.
            return JsonResponse(
                {"detail": SIGNED_OUT, "sign_in": resolve_url(settings.LOGIN_URL)}, status=401
            )
        return login_required(view)(request, **kwargs)

    return guarded


def _explain(request: MemberRequest, refusal: Refusal) -> HttpResponseBase:
    if isinstance(refusal, Missing):
        raise Http404 from refusal
    if isinstance(refusal, RegionAway):
        raise refusal  # `OutageMiddleware` says what still works.
    if isinstance(refusal, RetryLater):
        # No redirect: the page that sent the form stays, with what was typed.
        response = error_page(request, refusal.status, "Not just now", str(refusal))
        response["Retry-After"] = refusal.headers["Retry-After"]
        return response
    if isinstance(refusal, Denied) or request.method != "POST":
        return error_page(request, refusal.status, "That cannot be done", str(refusal))
    messages.error(request, str(refusal))
    return back(request)


# What may stand between a member and their workspace's pages. `config/adapter.py` has their order.


def not_deleted(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    if membership.workspace.erase_after is None or route_of(request) == "restore_workspace":
        return None
    return stand_in(request, "workspaces/deleted.html", membership)


def not_closed(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    """An owner needs the other pages to set things right, and meets this one in place of the overview."""
    route = route_of(request)
    if membership.workspace.closed_as_of is None or (membership.role == Role.OWNER and route != "overview"):
        return None
    return stand_in(request, "workspaces/closed.html", membership)


def second_factor(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    if not membership.workspace.requires_second_factor or has_second_factor(membership.user):
        return None
    return stand_in(request, "workspaces/second_factor.html", membership)


def has_second_factor(user: User) -> bool:
    return is_mfa_enabled(user, SECOND_FACTORS)


def route_of(request: HttpRequest) -> str | None:
    return request.resolver_match.url_name if request.resolver_match else None


def stand_in(request: HttpRequest, template: str, membership: Membership) -> HttpResponse:
    """A page shown in place of the one asked for. htmx is told to load it as a whole."""
    response = render(
        request, template, {"membership": membership, "workspace": membership.workspace}, status=403
    )
    response["HX-Redirect"] = membership.workspace.get_absolute_url()
    return response

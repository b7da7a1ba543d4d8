"""What may stand between a member and their workspace's pages. `config/adapter.py` has their order."""

from allauth.mfa.utils import is_mfa_enabled
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from workspaces.models import Membership, Role, User

# Recovery codes alone are none.
SECOND_FACTORS = ["totp", "webauthn"]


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

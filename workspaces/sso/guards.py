"""Keeps a session to what its way of signing in allows."""

from typing import Any

from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin

from workspaces.actions import invitations, people
from workspaces.auth import access
from workspaces.auth.access import Rule
from workspaces.models import Membership, Role, User, Workspace
from workspaces.sso import sessions
from workspaces.sso.models import Connection, Hold, Requirement, proves

# Of the pages about the whole account, a provider's session gets only these. New ones start closed.
OPEN_TO_CONFINED = {"profile", "oauth_consent", "confirm_login"}
# Public, but they act on whoever is signed in, and can mark the account's address as verified.
CLOSED_TO_CONFINED = {"join", "account_confirm_email"}


def confined(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    if sessions.confinement(request) in (None, str(membership.workspace_id)):
        return None
    return access.stand_in(request, "sso/confined.html", membership)


def held(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    if sessions.signed_on(request, membership) or not Hold.objects.filter(membership=membership).exists():
        return None
    workspace = membership.workspace
    if Connection.objects.filter(workspace=workspace).exists() and proves(workspace, membership.user.email):
        return access.stand_in(request, "sso/held.html", membership)
    if people.is_verified(membership.user):
        return None
    return access.stand_in(request, "sso/unverified.html", membership)


def required(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    if sessions.signed_on(request, membership) or _is_owners_bypass(request, membership):
        return None
    connection = Connection.objects.filter(workspace=membership.workspace).first()
    if connection is None or not connection.is_required:
        return None
    if proves(membership.workspace, membership.user.email):
        return access.stand_in(request, "sso/required.html", membership)
    if connection.required_of == Requirement.EVERYONE:
        return access.stand_in(request, "sso/shut_out.html", membership)
    return None


def second_factor(request: HttpRequest, membership: Membership) -> HttpResponse | None:
    """A provider's session may not add a factor to the account, so there the provider's own rules apply."""
    return None if sessions.signed_on(request, membership) else access.second_factor(request, membership)


def _is_owners_bypass(request: HttpRequest, membership: Membership) -> bool:
    # A deleted workspace has no page but the one that restores it.
    is_asking = access.route_of(request) == "bypass_signon" or membership.workspace.erase_after is not None
    return membership.role == Role.OWNER and (is_asking or sessions.has_bypassed(request, membership))


class ConfinementMiddleware(MiddlewareMixin):
    """Keeps a provider's session off the account itself, and ends it once its grounds are gone."""

    def process_request(self, request: HttpRequest) -> None:
        held = sessions.pass_of(request)
        if held is None or (isinstance(request.user, User) and held.still_holds(request.user)):
            return
        if held.is_confined:
            logout(request)
        sessions.keep(request, None)

    def process_view(self, request: HttpRequest, view: Any, *args: Any) -> HttpResponseBase | None:
        workspace_id = sessions.confinement(request)
        if workspace_id is None:
            return None
        vars(request)["only_workspace"] = workspace_id
        route = request.resolver_match.view_name if request.resolver_match else ""
        if route == "home" or (route == "join" and _has_joined(request)):
            return redirect(Workspace.objects.get(pk=workspace_id))
        is_about_account = getattr(view, "rule", None) in (Rule.SIGNED_IN, Rule.OPERATOR)
        if route in CLOSED_TO_CONFINED or (is_about_account and route not in OPEN_TO_CONFINED):
            response = render(request, "sso/confined.html", status=403)
            response["HX-Redirect"] = request.get_full_path()
            return response
        return None


def _has_joined(request: HttpRequest) -> bool:
    """By the provider, before following the invitation's link."""
    assert request.resolver_match
    opened = invitations.open_invitation(request.resolver_match.kwargs["token"])
    return opened is not None and invitations.is_fulfilled(opened.invitation, request.user.pk)

from typing import Any

from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin

from workspaces.access import Rule
from workspaces.actions import invitations
from workspaces.models import User, Workspace
from workspaces.signon import passes

# Of the pages about the whole account, a provider's session gets only these. New ones start closed.
OPEN_TO_CONFINED = {"profile", "oauth_consent", "confirm_login"}
# Public, but they act on whoever is signed in, and can mark the account's address as verified.
CLOSED_TO_CONFINED = {"join", "account_confirm_email"}


class ConfinementMiddleware(MiddlewareMixin):
    """Keeps a provider's session off the account itself, and ends it once its grounds are gone."""

    def process_request(self, request: HttpRequest) -> None:
        held = passes.pass_of(request)
        if held is None or (isinstance(request.user, User) and held.still_holds(request.user)):
            return
        if held.is_confined:
            logout(request)
        passes.keep(request, None)

    def process_view(self, request: HttpRequest, view: Any, *args: Any) -> HttpResponseBase | None:
        workspace_id = passes.confinement(request)
        if workspace_id is None:
            return None
        vars(request)["only_workspace"] = workspace_id
        route = request.resolver_match.view_name if request.resolver_match else ""
        if route == "home" or (route == "join" and _has_joined(request)):
            return redirect(Workspace.objects.get(pk=workspace_id))
        is_about_account = getattr(view, "rule", None) in (Rule.SIGNED_IN, Rule.OPERATOR)
        if route in CLOSED_TO_CONFINED or (is_about_account and route not in OPEN_TO_CONFINED):
            response = render(request, "signon/confined.html", status=403)
            response["HX-Redirect"] = request.get_full_path()
            return response
        return None


def _has_joined(request: HttpRequest) -> bool:
    """By the provider, before following the invitation's link."""
    assert request.resolver_match
    opened = invitations.open_invitation(request.resolver_match.kwargs["token"])
    return opened is not None and invitations.is_fulfilled(opened.invitation, request.user.pk)

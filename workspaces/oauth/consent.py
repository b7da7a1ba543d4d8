"""The page on which a person lets an agent into one of their workspaces."""

from typing import Any

from csp.decorators import csp_replace
from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from oauthlib import oauth2
from oauthlib.common import Request, add_params_to_uri

from workspaces.access import UserRequest, memberships_in_sight, obstacle_for, signed_in
from workspaces.actors import Actor
from workspaces.errors import Refusal
from workspaces.models import Membership, Role
from workspaces.oauth import addresses, documents, parameters, redirects
from workspaces.oauth.models import Scope
from workspaces.oauth.protocol import server
from workspaces.pages.errors import error_page

PARAMETERS = "client_id redirect_uri response_type scope state code_challenge code_challenge_method resource"
CANNOT_SIGN_IN = "This agent cannot sign in"


class ConsentForm(forms.Form):
    workspace = forms.TypedChoiceField(
        error_messages={"invalid_choice": "That workspace is not open to this sign-in."}
    )
    access = forms.ChoiceField(choices=[(Scope.WRITE, "Read and write"), (Scope.READ, "Read only")])

    def __init__(self, *args: Any, memberships: list[Membership], wants_write: bool) -> None:
        super().__init__(*args)
        by_slug = {membership.workspace.slug: membership for membership in memberships}
        workspace: Any = self.fields["workspace"]
        workspace.choices = [(slug, membership.workspace.name) for slug, membership in by_slug.items()]
        workspace.coerce = by_slug.get
        access, viewers = self.fields["access"], [one.role == Role.VIEWER for one in memberships]
        if all(viewers) or not wants_write:
            access.initial, access.disabled = Scope.READ, True
        elif any(viewers):
            access.help_text = "Where you are a viewer, it can only read."


# Browsers hold every redirect after a form to form-action, and a client's callback may redirect again.
@csp_replace({"form-action": None})
@signed_in
@never_cache
def consent(request: UserRequest) -> HttpResponse:
    uri = f"{request.path}?{parameters.only(PARAMETERS, request.GET)}"
    try:
        if documents.is_document(client_id := request.GET.get("client_id", "")):
            documents.load(client_id, request.GET.get("redirect_uri", ""), user=request.user)
        _, details = server.validate_authorization_request(uri)
    except Refusal as refusal:
        return error_page(request, refusal.status, CANNOT_SIGN_IN, str(refusal))
    except oauth2.FatalClientError as error:
        advice = "Clear Teamlore's sign-in in your tool, or remove it and add it again."
        return error_page(request, 400, CANNOT_SIGN_IN, f"{error.description} {advice}")
    except oauth2.OAuth2Error as error:
        return _explain(request, error)
    return _ask(request, details["request"])


def _ask(request: UserRequest, asked: Request) -> HttpResponse:
    if "deny" in request.POST:
        return _redirect(oauth2.AccessDeniedError(request=asked).in_uri(asked.redirect_uri))
    memberships = memberships_in_sight(request).order_by("workspace__is_sample", "created_at")
    offered = [one for one in memberships if obstacle_for(request, one) is None]
    form = ConsentForm(request.POST or None, memberships=offered, wants_write=Scope.WRITE in asked.scopes)
    if form.is_valid():
        actor, scope = Actor.member(form.cleaned_data["workspace"]), form.cleaned_data["access"]
        headers, _, _ = server.create_authorization_response(
            asked.uri, scopes=[scope], credentials={"actor": actor}
        )
        return _redirect(headers["Location"])
    context = {
        "client": asked.client,
        "destination": redirects.destination(asked.redirect_uri),
        "is_local": redirects.is_on_this_computer(asked.redirect_uri),
        "form": form if offered else None,
        "withheld": [one.workspace for one in memberships if one not in offered],
    }
    return render(request, "oauth/consent.html", context)


def _explain(request: UserRequest, error: oauth2.OAuth2Error) -> HttpResponse:
    """A link rather than a redirect: anyone can register a client, and could bounce people to any site."""
    context = {
        "title": CANNOT_SIGN_IN,
        "detail": error.description or f"Its request was refused: {error.error}.",
        "destination": redirects.destination(error.redirect_uri),
        "link": _from_us(error.in_uri(error.redirect_uri)),
    }
    return render(request, "oauth/refused.html", context, status=400)


def _redirect(uri: str) -> HttpResponse:
    # Django's own redirect refuses an app's scheme.
    return HttpResponse(status=303, headers={"Location": _from_us(uri)})


def _from_us(uri: str) -> str:
    """RFC 9207: a client that uses several servers can tell which one answered."""
    return add_params_to_uri(uri, [("iss", addresses.issuer())])

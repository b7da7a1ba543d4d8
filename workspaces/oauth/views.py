"""OAuth's endpoints: discovery, consent, registration and tokens."""

from typing import Any

from allauth.account.adapter import get_adapter
from csp.decorators import csp_replace
from django import forms
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe
from oauthlib import oauth2
from oauthlib.common import Request, add_params_to_uri

from workspaces.auth import limits
from workspaces.auth.access import UserRequest, memberships_in_sight, obstacle_for, public, signed_in
from workspaces.crypto import new_token
from workspaces.errors import Invalid, Refusal, Throttled, error_page
from workspaces.models import Role
from workspaces.oauth import addresses, clients, redirects
from workspaces.oauth.models import Scope
from workspaces.oauth.protocol import GRANT_TYPES, server
from workspaces.tenancy.actors import Actor

PARAMETERS = "client_id redirect_uri response_type scope state code_challenge code_challenge_method resource"
# Not `scope`: a token has what the person approved, and the answer says what that is.
TOKEN_PARAMETERS = "grant_type client_id code code_verifier redirect_uri refresh_token resource"
CANNOT_SIGN_IN = "This agent cannot sign in"
REGISTRATIONS_A_MINUTE = 20


class ConsentForm(forms.Form):
    workspace = forms.TypedChoiceField(
        error_messages={"invalid_choice": "That workspace is not open to this sign-in."}
    )
    access = forms.ChoiceField(choices=[(Scope.WRITE, "Read and write"), (Scope.READ, "Read only")])

    def __init__(self, request: UserRequest, *, wants_write: bool) -> None:
        super().__init__(request.POST or None)
        in_sight = memberships_in_sight(request).order_by("workspace__is_sample", "created_at")
        memberships = [one for one in in_sight if obstacle_for(request, one) is None]
        withheld = [one.workspace for one in in_sight if one not in memberships]
        self.page_context = {"form": self if memberships else None, "withheld": withheld}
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
    uri = f"{request.path}?{addresses.only(PARAMETERS, request.GET)}"
    try:
        if clients.is_document(client_id := request.GET.get("client_id", "")):
            clients.load(client_id, request.GET.get("redirect_uri", ""), user=request.user)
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
    form = ConsentForm(request, wants_write=Scope.WRITE in asked.scopes)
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
    }
    return render(request, "oauth/consent.html", context | form.page_context)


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


@public
@require_safe
def resource(request: HttpRequest) -> JsonResponse:
    return JsonResponse(
        {
            "resource": addresses.resource_as_reached(request),
            "resource_name": "Teamlore",
            "authorization_servers": [addresses.issuer()],
            "scopes_supported": Scope.values,
            "bearer_methods_supported": ["header"],
        }
    )


@public
@require_safe
def issuer(request: HttpRequest) -> JsonResponse:
    return JsonResponse(
        {
            "issuer": addresses.issuer(),
            "authorization_endpoint": settings.SITE_URL + reverse("oauth_consent"),
            "token_endpoint": settings.SITE_URL + reverse("oauth_token"),
            "registration_endpoint": settings.SITE_URL + reverse("oauth_register"),
            "revocation_endpoint": settings.SITE_URL + reverse("oauth_revoke"),
            "scopes_supported": Scope.values,
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
            "authorization_response_iss_parameter_supported": True,
            "client_id_metadata_document_supported": bool(settings.OAUTH_CLIENT_HOSTS),
        }
    )


# What a client calls by itself, with no browser: registration, tokens and signing out.


@public
@csrf_exempt
@require_POST
def register(request: HttpRequest) -> HttpResponse:
    try:
        counter = f"registrations:{get_adapter().get_client_ip(request)}"
        limits.count(counter, REGISTRATIONS_A_MINUTE, "One address can register {limit} clients a minute")
        client = clients.save_client(new_token(), clients.read_metadata(request.body))
    except Throttled as refusal:
        return _refuse("temporarily_unavailable", refusal)
    except Invalid as refusal:
        is_redirect = refusal.field == "redirect_uris"
        return _refuse("invalid_redirect_uri" if is_redirect else "invalid_client_metadata", refusal)
    registered = {
        "client_id": client.client_id,
        "client_id_issued_at": int(client.described_at.timestamp()),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }
    return JsonResponse(registered, status=201)


@public
@csrf_exempt
@require_POST
@transaction.atomic
def token(request: HttpRequest) -> HttpResponse:
    form = addresses.only(TOKEN_PARAMETERS, request.POST)
    headers, body, status = server.create_token_response(request.path, body=form)
    return HttpResponse(body, status=status, headers=headers)


@public
@csrf_exempt
@require_POST
def revoke(request: HttpRequest) -> HttpResponse:
    form = addresses.only("client_id token", request.POST)
    headers, body, status = server.create_revocation_response(request.path, body=form)
    return HttpResponse(body, status=status, headers=headers)


def _refuse(error: str, refusal: Refusal) -> HttpResponse:
    body = {"error": error, "error_description": str(refusal)}
    return JsonResponse(body, status=refusal.status, headers=refusal.headers)

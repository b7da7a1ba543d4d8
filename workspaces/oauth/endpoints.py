"""What a client calls by itself, with no browser: registration, tokens and signing out."""

from allauth.account.adapter import get_adapter
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from workspaces import rates
from workspaces.access import public
from workspaces.errors import Invalid, Refusal, Throttled
from workspaces.oauth import parameters, registry
from workspaces.oauth.protocol import GRANT_TYPES, server
from workspaces.tokens import new_token

REGISTRATIONS_A_MINUTE = 20
# Not `scope`: a token has what the person approved, and the answer says what that is.
TOKEN_PARAMETERS = "grant_type client_id code code_verifier redirect_uri refresh_token resource"


@public
@csrf_exempt
@require_POST
def register(request: HttpRequest) -> HttpResponse:
    try:
        counter = f"registrations:{get_adapter().get_client_ip(request)}"
        rates.count(counter, REGISTRATIONS_A_MINUTE, "One address can register {limit} clients a minute")
        client = registry.save_client(new_token(), registry.read_metadata(request.body))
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
    form = parameters.only(TOKEN_PARAMETERS, request.POST)
    headers, body, status = server.create_token_response(request.path, body=form)
    return HttpResponse(body, status=status, headers=headers)


@public
@csrf_exempt
@require_POST
def revoke(request: HttpRequest) -> HttpResponse:
    form = parameters.only("client_id token", request.POST)
    headers, body, status = server.create_revocation_response(request.path, body=form)
    return HttpResponse(body, status=status, headers=headers)


def _refuse(error: str, refusal: Refusal) -> HttpResponse:
    body = {"error": error, "error_description": str(refusal)}
    return JsonResponse(body, status=refusal.status, headers=refusal.headers)

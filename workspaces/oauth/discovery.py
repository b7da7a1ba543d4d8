"""How a client that was refused at /mcp finds its way to sign in (RFC 9728 and RFC 8414)."""

from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from workspaces.access import public
from workspaces.oauth import addresses
from workspaces.oauth.models import Scope
from workspaces.oauth.protocol import GRANT_TYPES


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

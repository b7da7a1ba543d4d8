"""Teamlore's side of oauthlib, which checks the requests and words the answers."""

import re
from typing import Any

from oauthlib import oauth2
from oauthlib.common import Request

from workspaces.crypto import KEY_PREFIX, new_token
from workspaces.oauth import actions, addresses, clients, redirects
from workspaces.oauth.models import Client, Scope, Token

GRANT_TYPES = ["authorization_code", "refresh_token"]
S256_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")


class InvalidTargetError(oauth2.OAuth2Error):
    error = "invalid_target"


class Validator(oauth2.RequestValidator):
    """oauthlib asks these in turn. What one finds is left on the request for the next."""

    # The client

    def client_authentication_required(self, request: Request) -> bool:
        return False

    def validate_client_id(self, client_id: str | None, request: Request) -> bool:
        request.client = clients.find_client(client_id)
        return request.client is not None

    authenticate_client_id = validate_client_id

    # Asking for consent

    def get_default_redirect_uri(self, client_id: str, request: Request) -> str | None:
        uris = request.client.redirect_uris
        return uris[0] if len(uris) == 1 else None

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, request: Request) -> bool:
        return redirects.is_registered(redirect_uri, request.client.redirect_uris)

    def validate_response_type(self, client_id: str, response_type: str, *args: Any) -> bool:
        return response_type == "code"

    def get_default_scopes(self, client_id: str, request: Request) -> list[str]:
        return Scope.values

    def validate_scopes(self, client_id: str, scopes: list[str], client: Client, request: Request) -> bool:
        # Clients add scopes out of habit, such as offline_access. Those are dropped, not refused.
        request.scopes = [scope for scope in scopes if scope in Scope.values] or Scope.values
        return True

    def save_authorization_code(self, client_id: str, code: dict[str, str], request: Request) -> None:
        actions.approve(
            request.client,
            actor=request.actor,
            can_write=Scope.WRITE in request.scopes,
            code=code["code"],
            redirect_uri=request.redirect_uri,
            code_challenge=request.code_challenge,
        )

    # Trading a code or a refresh token

    def validate_grant_type(self, client_id: str, grant_type: str, *args: Any) -> bool:
        return grant_type in GRANT_TYPES

    def validate_code(self, client_id: str, code: str, client: Client, request: Request) -> bool:
        request.traded = actions.find_tradable(Token.Kind.CODE, code, client)
        return request.traded is not None

    def get_code_challenge(self, code: str, request: Request) -> str:
        return request.traded.grant.code_challenge

    def get_code_challenge_method(self, code: str, request: Request) -> str:
        return "S256"

    def confirm_redirect_uri(
        self, client_id: str, code: str, uri: str, client: Client, request: Request
    ) -> bool:
        return uri == request.traded.grant.redirect_uri

    def invalidate_authorization_code(self, *args: Any) -> None:
        """`_spend` has done it, before any token was made."""

    def validate_refresh_token(self, refresh_token: str, client: Client, request: Request) -> bool:
        request.traded = actions.find_tradable(Token.Kind.REFRESH, refresh_token, client)
        return request.traded is not None

    def get_original_scopes(self, refresh_token: str, request: Request) -> list[str]:
        return request.traded.grant.scopes

    def save_bearer_token(self, token: dict[str, str], request: Request) -> None:
        actions.keep(request.traded.grant, Token.Kind.ACCESS, token["access_token"])
        actions.keep(request.traded.grant, Token.Kind.REFRESH, token["refresh_token"])

    def revoke_token(self, token: str, token_type_hint: str | None, request: Request) -> None:
        actions.give_up(token, request.client)


def _require_s256(request: Request) -> dict[str, Any]:
    if request.code_challenge_method != "S256" or not S256_CHALLENGE.fullmatch(request.code_challenge or ""):
        raise oauth2.InvalidRequestError("Send a PKCE code_challenge, made with S256.", request=request)
    return {}


def _require_our_resource(request: Request) -> dict[str, Any]:
    """A client that names none gets a token for /mcp all the same."""
    if request.resource and not addresses.is_resource(request.resource):
        raise InvalidTargetError(f"Tokens are only for {addresses.resource()}.", request=request)
    return {}


def _spend(request: Request) -> None:
    """Last of all, so that a request that fails for another reason costs the client nothing."""
    if not actions.spend(request.traded):
        raise oauth2.InvalidGrantError("It was already used. Sign in again.", request=request)
    request.scopes = request.traded.grant.scopes


def _make_server() -> oauth2.WebApplicationServer:
    made = oauth2.WebApplicationServer(
        Validator(),
        # Shaped like keys, so that whatever catches a leaked key catches these.
        token_generator=lambda request: new_token(KEY_PREFIX),
        token_expires_in=int(actions.LIFETIMES[Token.Kind.ACCESS].total_seconds()),
    )
    made.auth_grant.custom_validators.post_auth.extend([_require_s256, _require_our_resource])
    for flow in (made.auth_grant, made.refresh_grant):
        flow.custom_validators.post_token.extend([_require_our_resource, _spend])
    return made


server = _make_server()

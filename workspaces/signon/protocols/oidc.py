"""OpenID Connect."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jwt

from workspaces.errors import Invalid
from workspaces.signon import fetching
from workspaces.signon.models import Attempt
from workspaces.signon.protocols.claims import Claims, readable
from workspaces.signon.protocols.code_flow import CodeFlow

WELL_KNOWN = "/.well-known/openid-configuration"
# Signatures with a public key only.
ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
CLOCK_DRIFT_SECONDS = 120


def discover(issuer: str) -> dict[str, Any]:
    """What `OpenID` needs to know of the provider."""
    issuer = issuer.removesuffix(WELL_KNOWN).rstrip("/")
    document = fetching.get(issuer + WELL_KNOWN).json()
    if readable(document.get("issuer"), 2000).rstrip("/") != issuer:
        raise Invalid(
            f"The provider calls itself “{readable(document.get('issuer'))}”. Enter that as its issuer."
        )
    names = ["issuer", "authorization_endpoint", "token_endpoint", "jwks_uri"]
    names += ["userinfo_endpoint"] if document.get("userinfo_endpoint") else []
    for name in names:
        if name not in document:
            raise Invalid(f"The provider's discovery document has no {name}.")
        fetching.web_address(document[name])
    methods = document.get("token_endpoint_auth_methods_supported")
    uses_basic_auth = not isinstance(methods, list) or "client_secret_basic" in methods
    return {name: document[name] for name in names} | {"uses_basic_auth": uses_basic_auth}


@dataclass(frozen=True, kw_only=True)
class OpenID(CodeFlow):
    issuer: str
    jwks_uri: str
    userinfo_endpoint: str = ""
    scope: str = "openid email profile"

    def claims(self, attempt: Attempt, query: Mapping[str, Any]) -> Claims:
        tokens = self.redeem(attempt, query)
        sent = self._verify(str(tokens.get("id_token")), attempt.nonce)
        if self.userinfo_endpoint and not sent.get("email"):
            sent |= self._userinfo(tokens["access_token"], sent["sub"])
        email, name = readable(sent.get("email")), readable(sent.get("name"))
        return Claims(readable(sent["sub"], 255), email, name, self.verifies_email(sent), sent)

    def verifies_email(self, sent: Mapping[str, Any]) -> bool | None:
        # Some providers send the word rather than the boolean.
        return readable(sent["email_verified"]).lower() == "true" if "email_verified" in sent else None

    def issuer_of(self, sent: Mapping[str, Any]) -> str:
        return self.issuer

    def _verify(self, id_token: str, nonce: str) -> dict[str, Any]:
        try:
            sent = jwt.decode(
                id_token,
                self._key(jwt.get_unverified_header(id_token).get("kid")),
                ALGORITHMS,
                options={"require": ["iss", "sub", "aud", "exp"]},
                audience=self.client_id,
                leeway=CLOCK_DRIFT_SECONDS,
            )
        except (jwt.PyJWTError, TypeError, ValueError) as error:
            raise Invalid(f"The provider's ID token is refused: {readable(str(error))}") from None
        if sent["iss"] != self.issuer_of(sent) or sent.get("azp", self.client_id) != self.client_id:
            raise Invalid("The ID token is from another issuer, or for another client.")
        if sent.get("nonce") != nonce:
            raise Invalid("The ID token belongs to another sign-in.")
        return sent

    def _key(self, key_id: str | None) -> Any:
        keys = jwt.PyJWKSet.from_dict(fetching.get(self.jwks_uri).json()).keys
        for key in keys:
            if key.public_key_use != "enc" and key_id in (None, key.key_id):
                return key.key
        raise Invalid("The ID token is signed with a key that the provider does not publish.")

    def _userinfo(self, access_token: str, subject: str) -> dict[str, Any]:
        info = fetching.get(self.userinfo_endpoint, bearer=access_token).json()
        if info.get("sub") != subject:
            raise Invalid("The provider's user information is about someone else.")
        return info

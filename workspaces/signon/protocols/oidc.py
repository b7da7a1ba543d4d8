"""OpenID Connect."""

from base64 import b64encode, urlsafe_b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any
from urllib.parse import quote_plus, urlencode

import jwt

from workspaces.errors import Invalid
from workspaces.signon import fetching
from workspaces.signon.models import Attempt
from workspaces.signon.protocols.claims import Claims, readable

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
class OpenID:
    """The authorization code flow, with PKCE."""

    client_id: str
    secret: str = field(repr=False)
    redirect_uri: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    issuer: str
    userinfo_endpoint: str = ""
    uses_basic_auth: bool = False

    def departure(self, attempt: Attempt) -> str:
        challenge = urlsafe_b64encode(sha256(attempt.verifier.encode()).digest()).rstrip(b"=")
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "scope": "openid email profile",
            "state": attempt.pk,
            "nonce": attempt.nonce,
            "code_challenge": challenge,
            "code_challenge_method": "S256",
        }
        joint = "&" if "?" in self.authorization_endpoint else "?"
        return self.authorization_endpoint + joint + urlencode(query)

    def redeem(self, attempt: Attempt, query: Mapping[str, Any]) -> dict[str, Any]:
        """The tokens for the code that the browser brought back."""
        raise_if_refused(query)
        form = {
            "grant_type": "authorization_code",
            "code": query.get("code", ""),
            "redirect_uri": self.redirect_uri,
            "code_verifier": attempt.verifier,
        }
        headers = {"Accept": "application/json"}
        if self.uses_basic_auth:
            pair = f"{quote_plus(self.client_id)}:{quote_plus(self.secret)}"
            headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
        else:
            form |= {"client_id": self.client_id, "client_secret": self.secret}
        tokens = fetching.post(self.token_endpoint, form, headers).json()
        raise_if_refused(tokens)
        if not isinstance(tokens.get("access_token"), str):
            raise Invalid("The provider sent no access token.")
        return tokens

    def claims(self, attempt: Attempt, query: Mapping[str, Any]) -> Claims:
        tokens = self.redeem(attempt, query)
        sent = self._verify(str(tokens.get("id_token")), attempt.nonce)
        if self.userinfo_endpoint and not sent.get("email"):
            sent |= self._userinfo(tokens["access_token"], sent["sub"])
        email, name = readable(sent.get("email")), readable(sent.get("name"))
        # Some providers send the word rather than the boolean.
        is_verified = readable(sent["email_verified"]).lower() == "true" if "email_verified" in sent else None
        return Claims(readable(sent["sub"], 255), email, name, is_verified, sent)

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
        if sent["iss"] != self.issuer or sent.get("azp", self.client_id) != self.client_id:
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


def raise_if_refused(answer: Mapping[str, Any]) -> None:
    if "error" in answer:
        reason = f"({readable(answer['error'], 60)}). {readable(answer.get('error_description'))}"
        raise Invalid(f"The provider refused {reason}".strip())

"""OAuth's authorization code flow with PKCE, on which OpenID Connect and GitHub's sign-in both rest."""

from base64 import b64encode, urlsafe_b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any
from urllib.parse import quote_plus, urlencode

from workspaces.errors import Invalid
from workspaces.signon import fetching
from workspaces.signon.models import Attempt
from workspaces.signon.protocols.claims import readable


@dataclass(frozen=True, kw_only=True)
class CodeFlow:
    client_id: str
    secret: str = field(repr=False)
    redirect_uri: str
    authorization_endpoint: str
    token_endpoint: str
    scope: str
    uses_basic_auth: bool = False

    def departure(self, attempt: Attempt) -> str:
        challenge = urlsafe_b64encode(sha256(attempt.verifier.encode()).digest()).rstrip(b"=")
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": self.redirect_uri,
            "scope": self.scope,
            "state": attempt.pk,
            "nonce": attempt.nonce,
            "code_challenge": challenge,
            "code_challenge_method": "S256",
        }
        joint = "&" if "?" in self.authorization_endpoint else "?"
        return self.authorization_endpoint + joint + urlencode(query)

    def redeem(self, attempt: Attempt, query: Mapping[str, Any]) -> dict[str, Any]:
        """The tokens for the code that the browser brought back."""
        _raise_if_refused(query)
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
        _raise_if_refused(tokens)
        if not isinstance(tokens.get("access_token"), str):
            raise Invalid("The provider sent no access token.")
        return tokens


def _raise_if_refused(answer: Mapping[str, Any]) -> None:
    if "error" in answer:
        reason = f"({readable(answer['error'], 60)}). {readable(answer.get('error_description'))}"
        raise Invalid(f"The provider refused {reason}".strip())

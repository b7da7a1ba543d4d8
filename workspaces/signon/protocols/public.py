"""GitHub, Google and Microsoft, which the operator can switch on for the whole installation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workspaces.signon import fetching
from workspaces.signon.models import Attempt
from workspaces.signon.protocols.claims import Claims, readable
from workspaces.signon.protocols.code_flow import CodeFlow
from workspaces.signon.protocols.oidc import OpenID

PERSONAL_MICROSOFT_ACCOUNTS = "9188040d-6c67-4c5b-b112-36a304b66dad"


@dataclass(frozen=True, kw_only=True)
class GitHub(CodeFlow):
    authorization_endpoint: str = "https://github.com/login/oauth/authorize"
    token_endpoint: str = "https://github.com/login/oauth/access_token"
    api: str = "https://api.github.com"
    scope: str = "user:email"

    def claims(self, attempt: Attempt, query: Mapping[str, Any]) -> Claims:
        token = self.redeem(attempt, query)["access_token"]
        user = fetching.get(f"{self.api}/user", bearer=token).json()
        # The profile's own address is only the public one, and does not say whether it is verified.
        emails = fetching.get(f"{self.api}/user/emails", bearer=token).json(list)
        primary: dict[str, Any] = next((email for email in emails if email["primary"]), {})
        name = readable(user.get("name") or user["login"])
        return Claims(str(user["id"]), readable(primary.get("email")), name, primary.get("verified"))


@dataclass(frozen=True, kw_only=True)
class Google(OpenID):
    issuer: str = "https://accounts.google.com"
    authorization_endpoint: str = "https://accounts.google.com/o/oauth2/v2/auth"
    token_endpoint: str = "https://oauth2.googleapis.com/token"
    jwks_uri: str = "https://www.googleapis.com/oauth2/v3/certs"


@dataclass(frozen=True, kw_only=True)
class Microsoft(OpenID):
    issuer: str = "https://login.microsoftonline.com/{tenantid}/v2.0"
    authorization_endpoint: str = "https://login.microsoftonline.com/common/oauth2/v2.0/authorize"
    token_endpoint: str = "https://login.microsoftonline.com/common/oauth2/v2.0/token"
    jwks_uri: str = "https://login.microsoftonline.com/common/discovery/v2.0/keys"

    def issuer_of(self, sent: Mapping[str, Any]) -> str:
        return self.issuer.replace("{tenantid}", readable(sent.get("tid")))

    def verifies_email(self, sent: Mapping[str, Any]) -> bool:
        """Any tenant's admin can give a user any address; `xms_edov` says that the tenant owns its domain."""
        owns_domain = readable(sent.get("xms_edov")).lower() in ("true", "1")
        return owns_domain or sent.get("tid") == PERSONAL_MICROSOFT_ACCOUNTS


KINDS: dict[str, type[GitHub | Google | Microsoft]] = {
    "github": GitHub,
    "google": Google,
    "microsoft": Microsoft,
}

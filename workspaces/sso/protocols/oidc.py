"""OpenID Connect for a workspace's provider, and signing in with GitHub, Google or Microsoft."""

from base64 import b64encode, urlsafe_b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any
from urllib.parse import quote_plus, urlencode

import jwt
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.github.provider import GitHubProvider
from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter
from allauth.socialaccount.providers.google.provider import GoogleProvider
from allauth.socialaccount.providers.google.views import GoogleOAuth2Adapter
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.provider import OAuth2Provider
from allauth.socialaccount.providers.oauth2.views import OAuth2Adapter
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from workspaces.errors import Invalid, Missing
from workspaces.sso import safe_http
from workspaces.sso.models import Attempt
from workspaces.sso.protocols.claims import Claims, readable

WELL_KNOWN = "/.well-known/openid-configuration"
# Signatures with a public key only.
ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
CLOCK_DRIFT_SECONDS = 120

PERSONAL_MICROSOFT_ACCOUNTS = "9188040d-6c67-4c5b-b112-36a304b66dad"


def discover(issuer: str) -> dict[str, Any]:
    """What `OpenID` needs to know of the provider."""
    issuer = issuer.removesuffix(WELL_KNOWN).rstrip("/")
    document = safe_http.get(issuer + WELL_KNOWN).json()
    if readable(document.get("issuer"), 2000).rstrip("/") != issuer:
        raise Invalid(
            f"The provider calls itself “{readable(document.get('issuer'))}”. Enter that as its issuer."
        )
    names = ["issuer", "authorization_endpoint", "token_endpoint", "jwks_uri"]
    names += ["userinfo_endpoint"] if document.get("userinfo_endpoint") else []
    for name in names:
        if name not in document:
            raise Invalid(f"The provider's discovery document has no {name}.")
        safe_http.web_address(document[name])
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
        tokens = safe_http.post(self.token_endpoint, form, headers).json()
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
        keys = jwt.PyJWKSet.from_dict(safe_http.get(self.jwks_uri).json()).keys
        for key in keys:
            if key.public_key_use != "enc" and key_id in (None, key.key_id):
                return key.key
        raise Invalid("The ID token is signed with a key that the provider does not publish.")

    def _userinfo(self, access_token: str, subject: str) -> dict[str, Any]:
        info = safe_http.get(self.userinfo_endpoint, bearer=access_token).json()
        if info.get("sub") != subject:
            raise Invalid("The provider's user information is about someone else.")
        return info


def raise_if_refused(answer: Mapping[str, Any]) -> None:
    if "error" in answer:
        reason = f"({readable(answer['error'], 60)}). {readable(answer.get('error_description'))}"
        raise Invalid(f"The provider refused {reason}".strip())


# GitHub, Google and Microsoft, through allauth. The operator switches them on for the whole installation.


class PublicClient(OAuth2Adapter):
    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return settings.SITE_URL + reverse("public_return", args=[self.provider_id])


class GitHubClient(PublicClient, GitHubOAuth2Adapter):
    pass


class GoogleClient(PublicClient, GoogleOAuth2Adapter):
    pass


class MicrosoftClient(PublicClient):
    """allauth's own asks Microsoft Graph, which has another id for a person and vouches for no address."""

    provider_id = "microsoft"
    authorize_url = "https://login.microsoftonline.com/common/oauth2/v2.0/authorize"
    access_token_url = "https://login.microsoftonline.com/common/oauth2/v2.0/token"
    id_token_issuer = "https://login.microsoftonline.com/{tenantid}/v2.0"

    def issuer_of(self, sent: dict[str, Any]) -> str:
        return self.id_token_issuer.replace("{tenantid}", readable(sent.get("tid")))

    def complete_login(self, request: HttpRequest, app: SocialApp, token: Any, **kwargs: Any) -> SocialLogin:
        # It came straight from Microsoft over TLS, which stands in for its signature (OIDC Core 3.1.3.7).
        checks: Any = {"verify_signature": False, "verify_aud": True, "verify_exp": True, "require": ["sub"]}
        try:
            sent = jwt.decode(kwargs["response"].get("id_token"), options=checks, audience=app.client_id)
        except jwt.PyJWTError as error:
            raise OAuth2Error from error
        if sent.get("iss") != self.issuer_of(sent):
            raise OAuth2Error
        return self.get_provider().sociallogin_from_response(request, sent)


class PublicProvider(OAuth2Provider):
    pkce_enabled_default = True

    def get_scope(self) -> list[str]:
        return ["user:email"] if self.id == "github" else ["openid", "email", "profile"]

    def extract_extra_data(self, data: dict[str, Any]) -> dict[str, str]:
        """allauth would store the whole profile."""
        return {"name": readable(data.get("name") or data.get("login"))}

    def cleanup_email_addresses(self, *args: Any, **kwargs: Any) -> None:
        """allauth would lower them, and `address_in` must see them as they were sent."""


class GitHub(PublicProvider, GitHubProvider):
    oauth2_adapter_class = GitHubClient


class Google(PublicProvider, GoogleProvider):
    oauth2_adapter_class = GoogleClient


class Microsoft(PublicProvider):
    id, name = "microsoft", "Microsoft"
    oauth2_adapter_class = MicrosoftClient

    def extract_uid(self, data: dict[str, Any]) -> str:
        return readable(data["sub"])

    def extract_email_addresses(self, data: dict[str, Any]) -> list[EmailAddress]:
        """Any tenant's admin can give a user any address; `xms_edov` says that the tenant owns its domain."""
        owns_domain = readable(data.get("xms_edov")).lower() in ("true", "1")
        is_verified = owns_domain or data.get("tid") == PERSONAL_MICROSOFT_ACCOUNTS
        return [EmailAddress(email=data.get("email"), verified=is_verified, primary=True)]


KINDS = {kind.id: kind for kind in (GitHub, Google, Microsoft)}


def public_provider(request: HttpRequest, name: str) -> PublicProvider:
    if name not in settings.PUBLIC_PROVIDERS:
        raise Missing("That way of signing in is not switched on.")
    return KINDS[name](request, SocialApp(provider=name, **settings.PUBLIC_PROVIDERS[name]))

"""GitHub, Google and Microsoft, through allauth. The operator switches them on for the whole installation."""

from typing import Any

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

from workspaces.errors import Missing
from workspaces.signon.protocols.claims import readable

PERSONAL_MICROSOFT_ACCOUNTS = "9188040d-6c67-4c5b-b112-36a304b66dad"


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

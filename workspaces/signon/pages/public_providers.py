"""Through GitHub, Google or Microsoft."""

from typing import Any

from allauth.account.utils import perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.contrib.auth import logout
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from workspaces.access import UserRequest
from workspaces.errors import Invalid
from workspaces.signon import attempts
from workspaces.signon.actions import identities
from workspaces.signon.pages import trips
from workspaces.signon.protocols.oidc import raise_if_refused
from workspaces.signon.protocols.public import PublicProvider, public_provider


@trips.step
def start(request: UserRequest, provider: str) -> HttpResponse:
    chosen = public_provider(request, provider)
    attempts.limit_rate(request)
    return trips.leave(request, chosen.redirect(request, "login", trips.wanted_page(request)).url)


@trips.step
def come_back(request: UserRequest, provider: str) -> HttpResponse:
    return OAuth2CallbackView.adapter_view(public_provider(request, provider).oauth2_adapter_class)(request)


class SocialAccountAdapter(DefaultSocialAccountAdapter):
    def get_provider(self, request: UserRequest, provider: str, client_id: Any = None) -> PublicProvider:
        return public_provider(request, provider)

    def pre_social_login(self, request: UserRequest, sociallogin: SocialLogin) -> None:
        """Ends here, since allauth would go on to its own sign-up, and count this as a recent password."""
        raise ImmediateHttpResponse(_sign_in(request, sociallogin))

    def on_authentication_error(self, request: UserRequest, provider: PublicProvider, **details: Any) -> None:
        if "state" not in details["extra_context"]:
            raise attempts.run_out()
        raise_if_refused(request.GET)
        raise Invalid(f"{provider.name} could not be reached, or did not confirm this sign-in. Try again.")


def _sign_in(request: UserRequest, login: SocialLogin) -> HttpResponse:
    signed_in, began = trips.own_sign_in(request), timezone.now()
    try:
        user = identities.recognise(login, signed_in=signed_in)
    except identities.NeedsOwnCredential as refusal:
        return trips.refused(request, refusal, then=reverse("public_start", args=[login.account.provider]))
    page = trips.landing(login.state.get("next", ""), is_newcomer=user.created_at > began) or reverse("home")
    if user == signed_in:
        return redirect(page)
    logout(request)
    return perform_login(request, user, redirect_url=page)

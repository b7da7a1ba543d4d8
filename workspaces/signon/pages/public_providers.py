"""Through GitHub, Google or Microsoft."""

from allauth.account.utils import perform_login
from django.contrib.auth import logout
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from workspaces.access import UserRequest
from workspaces.signon import attempts
from workspaces.signon.actions import identities
from workspaces.signon.pages import trips
from workspaces.signon.providers import public_provider


@trips.step
def start(request: UserRequest, provider: str) -> HttpResponse:
    return trips.leave(request, public_provider(provider), public_provider=provider)


@trips.step
def come_back(request: UserRequest, provider: str) -> HttpResponse:
    speaker, signed_in = public_provider(provider), trips.own_sign_in(request)
    attempt = attempts.finish(request, public_provider=provider)
    try:
        user = identities.recognise(provider, speaker.claims(attempt, request.GET), signed_in=signed_in)
    except identities.NeedsOwnCredential as refusal:
        return trips.refused(request, refusal, then=reverse("public_start", args=[provider]))
    page = trips.landing(attempt.next_url, is_newcomer=user.created_at > attempt.created_at) or reverse(
        "home"
    )
    if user == signed_in:
        return redirect(page)
    logout(request)
    return perform_login(request, user, redirect_url=page)

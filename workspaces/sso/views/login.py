"""Signing in, with a password or through a provider."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property, wraps
from typing import Any
from uuid import UUID

from allauth.account import forms as allauth_forms
from allauth.account import views as allauth
from allauth.account.adapter import get_adapter
from allauth.account.utils import perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.conf import settings
from django.contrib.auth import logout
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.csrf import csrf_exempt
from django_htmx.http import HttpResponseClientRedirect

from workspaces.auth.access import UserRequest, View, public
from workspaces.errors import Conflict, Invalid, Missing, Refusal
from workspaces.models import Membership, User, Workspace
from workspaces.sso import sessions
from workspaces.sso.actions import connections, sign_in
from workspaces.sso.models import Attempt, Connection, EmailDomain, Hold, Protocol
from workspaces.sso.protocols import saml
from workspaces.sso.protocols.oidc import KINDS, PublicProvider, public_provider, raise_if_refused
from workspaces.sso.providers import Addresses, provider_of
from workspaces.tenancy.actors import Actor

NO_PROVIDER = "This address has no single sign-on. Enter your password."


def step(view: Callable[..., HttpResponseBase]) -> View:
    """A public page of the trip. A refusal becomes a page that gives its reason."""

    @wraps(view)
    def explained(request: UserRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            response = view(request, **kwargs)
        except Missing as refusal:
            raise Http404 from refusal
        except Refusal as refusal:
            response = refused(request, refusal)
        add_never_cache_headers(response)
        return response

    return public(explained)


def refused(request: UserRequest, refusal: Refusal, *, then: str = "") -> HttpResponse:
    context = {"reason": str(refusal), "then": then}
    return render(request, "sso/refused.html", context, status=refusal.status)


def leave_for(request: UserRequest, connection: Connection, *, is_test: bool = False) -> HttpResponse:
    attempt = sessions.begin(request, connection, next_url=wanted_page(request), is_test=is_test)
    return leave(request, provider_of(connection).departure(attempt))


def leave(request: UserRequest, url: str) -> HttpResponse:
    """By a page that moves on at once: `form-action 'self'` forbids a redirect elsewhere after a form."""
    if request.htmx:
        return HttpResponseClientRedirect(url)
    return render(request, "sso/leaving.html", {"url": url})


def own_sign_in(request: UserRequest) -> User | None:
    """Whoever is signed in here by a credential of their own."""
    return request.user if request.user.is_authenticated and not sessions.confinement(request) else None


def landing(next_url: str, *, is_newcomer: bool) -> str:
    """A newcomer's invitation was accepted on the way in, so its page would say that it has run out."""
    is_spent = is_newcomer and next_url.startswith(reverse("join", args=["-"]).removesuffix("-/"))
    return "" if is_spent else next_url


def wanted_page(request: UserRequest) -> str:
    page = request.POST.get("next") or request.GET.get("next", "")
    is_ours = page.startswith("/") and page.isprintable() and url_has_allowed_host_and_scheme(page, None)
    return page if is_ours else ""


@step
def start(request: UserRequest, workspace_id: UUID) -> HttpResponse:
    return leave_for(request, get_object_or_404(Connection, workspace=workspace_id))


@public
def metadata(request: UserRequest, workspace_id: UUID) -> HttpResponse:
    own = Addresses.of(get_object_or_404(Workspace, pk=workspace_id))
    return HttpResponse(saml.own_metadata(own.entity_id, own.acs_url), content_type="application/xml")


@csrf_exempt
@step
def receive_saml(request: UserRequest, workspace_id: UUID) -> HttpResponse:
    """A POST from another site brings no cookie, so the browser is sent on to a GET that does."""
    connection = get_object_or_404(Connection, workspace=workspace_id, protocol=Protocol.SAML)
    state = request.POST.get("RelayState", "")
    if not sessions.is_state(state):
        # A tile on the provider's dashboard. Nothing ties its assertion to this browser, so ask for another.
        page = state.removeprefix(settings.SITE_URL)
        query = {"next": page} if page.startswith("/w/") else {}
        return redirect(reverse("signon_start", args=[workspace_id], query=query))
    ticket = sessions.park(state, request.POST.get("SAMLResponse", "").replace("\0", ""), connection)
    return redirect(reverse("signon_return", args=[workspace_id], query={"state": state, "code": ticket}))


@step
def come_back(request: UserRequest, workspace_id: UUID) -> HttpResponse:
    connection = get_object_or_404(Connection, workspace=workspace_id)
    attempt = sessions.finish(request, connection=connection)
    if attempt.revision != connection.revision:
        raise Conflict("The provider's settings have just changed. Start again.")
    if attempt.is_test:
        return _finish_test(request, connection, attempt)
    claims = provider_of(connection).claims(attempt, request.GET)
    membership = sign_in.admit(connection, claims, signed_in=own_sign_in(request))
    page = landing(attempt.next_url, is_newcomer=membership.created_at > attempt.created_at)
    return _sign_in(request, connection, membership, page or connection.workspace.get_absolute_url())


def _sign_in(request: UserRequest, connection: Connection, membership: Membership, page: str) -> HttpResponse:
    user = membership.user
    if user == own_sign_in(request):
        sessions.keep(request, sessions.Pass.through(connection, is_confined=False))
        return redirect(page)
    logout(request)
    confined = sessions.Pass.through(connection, is_confined=True)
    if Hold.objects.filter(membership=membership).exists():
        # The account's second factor may be a stranger's too, and must not keep the rightful person out.
        get_adapter().login(request, user)
        sessions.keep(request, confined)
        return redirect(page)
    return perform_login(request, user, redirect_url=page, signal_kwargs={sessions.PASS: asdict(confined)})


def _finish_test(request: UserRequest, connection: Connection, attempt: Attempt) -> HttpResponse:
    tester = get_object_or_404(Membership, workspace=connection.workspace, user=request.user.pk)
    shown, failure = {}, ""
    try:
        claims = provider_of(connection).claims(attempt, request.GET)
        shown = claims.shown()
        sign_in.vouched_address(connection, claims)
    except Refusal as refusal:
        failure = str(refusal)
    connections.record_test(attempt.revision, claims=shown, failure=failure, actor=Actor.member(tester))
    return redirect(reverse("signon", args=[connection.workspace.slug], fragment="provider"))


@step
def start_public(request: UserRequest, provider: str) -> HttpResponse:
    chosen = public_provider(request, provider)
    sessions.limit_rate(request)
    return leave(request, chosen.redirect(request, "login", wanted_page(request)).url)


@step
def come_back_public(request: UserRequest, provider: str) -> HttpResponse:
    return OAuth2CallbackView.adapter_view(public_provider(request, provider).oauth2_adapter_class)(request)


class SocialAccountAdapter(DefaultSocialAccountAdapter):
    def get_provider(self, request: UserRequest, provider: str, client_id: Any = None) -> PublicProvider:
        return public_provider(request, provider)

    def pre_social_login(self, request: UserRequest, sociallogin: SocialLogin) -> None:
        """Ends here, since allauth would go on to its own sign-up, and count this as a recent password."""
        raise ImmediateHttpResponse(_sign_in_public(request, sociallogin))

    def on_authentication_error(self, request: UserRequest, provider: PublicProvider, **details: Any) -> None:
        if "state" not in details["extra_context"]:
            raise sessions.expired_error()
        raise_if_refused(request.GET)
        raise Invalid(f"{provider.name} could not be reached, or did not confirm this sign-in. Try again.")


def _sign_in_public(request: UserRequest, login: SocialLogin) -> HttpResponse:
    signed_in, began = own_sign_in(request), timezone.now()
    try:
        user = sign_in.recognise(login, signed_in=signed_in)
    except sign_in.NeedsOwnCredential as refusal:
        return refused(request, refusal, then=reverse("public_start", args=[login.account.provider]))
    page = landing(login.state.get("next", ""), is_newcomer=user.created_at > began) or reverse("home")
    if user == signed_in:
        return redirect(page)
    logout(request)
    return perform_login(request, user, redirect_url=page)


# The sign-in page: one form, for a password or for the provider that an address leads to.


class LoginForm(allauth_forms.LoginForm):
    # The browser must let an address through without a password.
    use_required_attribute = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["login"].label = "E-mail"
        self.fields["login"].widget.attrs |= {"autofocus": True, "placeholder": "you@example.com"}
        self.fields["password"].widget.attrs.pop("placeholder", None)
        self.fields["password"].error_messages["required"] = NO_PROVIDER


class LoginView(allauth.LoginView):
    form_class = LoginForm

    @cached_property
    def connection(self) -> Connection | None:
        """It goes by the domain alone, so the page does not tell who has an account."""
        domains = EmailDomain.objects.covering(self.request.POST.get("login", ""))
        return Connection.objects.filter(workspace__in=domains.values("workspace")).first()

    def post(self, request: UserRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        wants_provider = "provider" in request.POST or not request.POST.get("password")
        if wants_provider and self.connection:
            return leave_for(request, self.connection)
        return super().post(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "has_provider": self.connection is not None,
            "offers_sign_on": Connection.objects.exists(),
            "public_providers": {name: KINDS[name].name for name in settings.PUBLIC_PROVIDERS},
            "is_open": settings.OPEN_SIGNUP,
        }


login = step(LoginView.as_view())

"""The sign-in page: one form, for a password or for the provider that an address leads to."""

from functools import cached_property
from typing import Any

from allauth.account import forms as allauth_forms
from allauth.account import views as allauth
from django.conf import settings
from django.http import HttpResponse

from workspaces.access import UserRequest
from workspaces.signon.models import Connection, EmailDomain
from workspaces.signon.pages import trips
from workspaces.signon.protocols.public import KINDS

NO_PROVIDER = "This address has no single sign-on. Enter your password."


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
            return trips.leave_for(request, self.connection)
        return super().post(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "has_provider": self.connection is not None,
            "offers_sign_on": Connection.objects.exists(),
            "public_providers": {name: KINDS[name].name for name in settings.PUBLIC_PROVIDERS},
            "is_open": settings.OPEN_SIGNUP,
        }


login = trips.step(LoginView.as_view())

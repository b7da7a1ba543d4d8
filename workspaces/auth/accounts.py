"""Teamlore's side of allauth."""

from typing import Any

from allauth.account import forms as allauth_forms
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.utils import user_pk_to_url_str
from allauth.core import context
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from django import forms
from django.conf import settings
from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import reverse

from workspaces import crypto, revocations
from workspaces.actions import keys
from workspaces.models import User

# In the session, since a second factor may come between a reset and the page that follows it.
WAS_RESET = "password_was_reset"


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.OPEN_SIGNUP

    @transaction.atomic
    def set_password(self, user: User, password: str) -> None:
        """Changing, setting and resetting all come here."""
        super().set_password(user, password)
        revocations.record(revocations.Kind.PASSWORD, person=user.pk)
        keys.end_grants(user, "the password was changed")

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("profile", query={"password": "changed"})

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        if request.session.pop(WAS_RESET, False):
            return self.get_password_change_redirect_url(request)
        return super().get_login_redirect_url(request)

    # Links in mail use the configured address, whichever name the request came by.

    def get_reset_password_from_key_url(self, key: str) -> str:
        return settings.SITE_URL + reverse("account_reset_password_from_key", args=key.split("-", 1))

    def get_email_confirmation_url(self, request: HttpRequest, confirmation: Any) -> str:
        return settings.SITE_URL + reverse("account_confirm_email", args=[confirmation.key])


class SecondFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return crypto.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return crypto.decrypt(encrypted_text)

    def get_public_key_credential_rp_entity(self) -> dict[str, str]:
        return super().get_public_key_credential_rp_entity() | {"name": "Teamlore"}


class ResetForm(allauth_forms.ResetPasswordKeyForm):
    def save(self) -> None:
        super().save()
        context.request.session[WAS_RESET] = True


@receiver(post_delete, sender=Authenticator)
def note_removed_factor(instance: Authenticator, **kwargs: Any) -> None:
    """allauth deletes them in several views, and has no one hook for all."""
    revocations.record(revocations.Kind.FACTOR, id=instance.pk, person=instance.user_id)


class SignupForm(allauth_forms.SignupForm):
    name = forms.CharField(label="Your name", max_length=100)

    field_order = ["name", "email", "password1"]

    def custom_signup(self, request: HttpRequest, user: User) -> None:
        user.name = self.cleaned_data["name"]
        user.save(update_fields=["name"])


def password_link(user: User) -> str:
    """What a reset e-mail would hold, for an operator to pass on."""
    key = f"{user_pk_to_url_str(user)}-{allauth_forms.default_token_generator.make_token(user)}"
    return AccountAdapter().get_reset_password_from_key_url(key)

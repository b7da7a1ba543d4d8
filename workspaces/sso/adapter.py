"""Where allauth calls into sign-on."""

from functools import partial
from typing import Any

from allauth.account.models import EmailAddress
from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse

from workspaces.auth.accounts import AccountAdapter
from workspaces.models import User
from workspaces.sso import sessions
from workspaces.sso.actions import auto_join


class SignOnAdapter(AccountAdapter):
    def post_login(self, request: HttpRequest, user: User, **terms: Any) -> HttpResponse:
        """Every sign-in ends here. It carries its own pass, since a second factor may come between."""
        carried = (terms["signal_kwargs"] or {}).get(sessions.PASS)
        sessions.keep(request, sessions.Pass(**carried) if carried else None)
        auto_join.auto_join(user)
        return super().post_login(request, user, **terms)


@receiver(post_save, sender=EmailAddress)
def join_once_verified(instance: EmailAddress, **kwargs: Any) -> None:
    """An address is verified in several places, some inside allauth, and all of them save this row."""
    if instance.verified:
        transaction.on_commit(partial(auto_join.auto_join, instance.user))

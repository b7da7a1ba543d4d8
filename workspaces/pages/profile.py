from typing import Any

from allauth.account.models import EmailAddress
from allauth.account.views import ConfirmEmailView
from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from workspaces.access import UserRequest, memberships_in_sight, signed_in
from workspaces.actions import keys, people
from workspaces.forms import ProfileForm
from workspaces.guards import has_second_factor


@signed_in
def profile(request: UserRequest) -> HttpResponse:
    user = request.user
    form = ProfileForm(request.POST or None, instance=user)
    if form.is_valid():
        user.save(update_fields=list(form.changes))
        messages.success(request, "Your profile is saved.")
        return redirect("profile")
    context = {
        "form": form,
        "is_verified": people.is_verified(user),
        "has_second_factor": has_second_factor(user),
    }
    if request.GET.get("password") == "changed":
        in_sight = memberships_in_sight(request).values("workspace")
        context |= {"is_changed": True, "keys": keys.live_keys(user).filter(workspace__in=in_sight)}
    return render(request, "workspaces/profile.html", context)


class ConfirmAddress(ConfirmEmailView):
    def get_object(self, queryset: Any = None) -> Any:
        """Only for whoever holds the account. A mailbox's owner must not vouch for a squatter's password."""
        confirmation = super().get_object(queryset)
        if confirmation.email_address.user != self.request.user:
            raise Http404
        return confirmation


confirm_address = signed_in(ConfirmAddress.as_view())


@signed_in
def verify_address(request: UserRequest) -> HttpResponse:
    """Stands in for allauth's page of addresses: here an account has one, and keeps it."""
    user = request.user
    if request.method == "POST" and settings.SENDS_MAIL and not people.is_verified(user):
        if ratelimit.consume(request, action="confirm_email", key=user.email):
            address, _ = EmailAddress.objects.get_or_create(
                user=user, email=user.email, defaults={"primary": True}
            )
            address.send_confirmation(request)
        messages.success(request, f"A link is on its way to {user.email}.")
    return redirect("profile")

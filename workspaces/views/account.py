"""The home page, the first owner's link, invitations, and a person's own profile."""

from typing import Any

from allauth.account.models import EmailAddress
from allauth.account.utils import perform_login
from allauth.account.views import ConfirmEmailView
from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.db.models import F
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from workspaces.actions import invitations, keys, people, workspaces
from workspaces.auth.access import UserRequest, has_second_factor, memberships_in_sight, public, signed_in
from workspaces.errors import Conflict, error_page
from workspaces.forms import FirstOwnerForm, NewcomerForm, NewWorkspaceForm, ProfileForm, refusals_on
from workspaces.models import Membership


@public
def home(request: UserRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        return redirect("account_login")
    memberships = request.user.memberships.order_by(
        F("workspace__erase_after").asc(nulls_first=True), "workspace__is_sample", "created_at"
    )
    first = memberships.first()
    return redirect(first.workspace if first else "new_workspace")


@public
def first_owner(request: UserRequest, token: str) -> HttpResponse:
    if not workspaces.is_first_owner_token(token):
        detail = "It works once, for a day. If nobody has used it, restart Teamlore for a new one."
        return error_page(request, 404, "This link has run out", detail)
    form = FirstOwnerForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            return _welcome(request, workspaces.create_first_owner(**form.cleaned_data))
    return render(request, "workspaces/first_owner.html", {"form": form})


@public
def join(request: UserRequest, token: str) -> HttpResponse:
    opened = invitations.open_invitation(token)
    if opened is None:
        detail = "It has been used, was revoked or has expired. Ask an admin of the workspace for a new one."
        return error_page(request, 404, "This invitation has run out", detail)
    invitation = opened.invitation
    if not invitations.is_for_a_newcomer(invitation):
        return _join_with_account(request, opened)
    form = NewcomerForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            return _welcome(request, invitations.accept_as_newcomer(opened, **form.cleaned_data))
    return render(request, "workspaces/join.html", {"invitation": invitation, "form": form})


@signed_in
def new_workspace(request: UserRequest) -> HttpResponse:
    form = NewWorkspaceForm(request.POST or None)
    if form.is_valid():
        return redirect(workspaces.create_workspace(**form.cleaned_data, owner=request.user))
    return render(request, "workspaces/new.html", {"form": form})


def _join_with_account(request: UserRequest, opened: invitations.Opened) -> HttpResponse:
    invitation = opened.invitation
    is_invitee = request.user.is_authenticated and request.user.email == invitation.email
    if invitations.is_fulfilled(invitation, request.user.pk):
        return redirect(invitation.workspace)
    if is_invitee and request.method == "POST":
        try:
            return redirect(invitations.accept_invitation(opened, request.user).workspace)
        except Conflict as refusal:
            return error_page(request, refusal.status, "You cannot join just now", str(refusal))
    return render(request, "workspaces/join.html", {"invitation": invitation, "is_invitee": is_invitee})


def _welcome(request: UserRequest, membership: Membership) -> HttpResponse:
    connect = reverse("connect", args=[membership.workspace.slug])
    return perform_login(request, membership.user, redirect_url=connect)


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

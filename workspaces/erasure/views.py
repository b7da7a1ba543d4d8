from datetime import timedelta
from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.decorators import reauthentication_required
from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from workspaces.auth.access import MemberRequest, UserRequest, requires, signed_in
from workspaces.erasure import actions
from workspaces.errors import Denied
from workspaces.forms import refusals_on
from workspaces.models import Role

FRESH = timedelta(minutes=5)
TYPED = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


class OwnErasureForm(forms.Form):
    with_writing = forms.BooleanField(
        label="Erase what I wrote, too",
        required=False,
        help_text="Your memories, corrections, notes, tickets and comments. Your teams lose them for good.",
    )
    confirmation = forms.CharField(max_length=254, widget=forms.TextInput(TYPED))

    def __init__(self, *args: Any, email: str) -> None:
        super().__init__(*args)
        self.email = email
        self.fields["confirmation"].label = f"To confirm, type {email}"

    def clean_confirmation(self) -> str:
        if self.cleaned_data["confirmation"].lower() != self.email:
            raise forms.ValidationError("That is not your address, so nothing was erased.")
        return self.email


class MemberErasureForm(forms.Form):
    email = forms.CharField(
        label="Their e-mail address",
        max_length=254,
        help_text="Of a member, a former member, or someone who was only invited.",
        widget=forms.EmailInput(TYPED),
    )
    with_writing = forms.BooleanField(
        label="Erase what they wrote, too",
        required=False,
        help_text="Their memories, corrections, notes, tickets and comments, in restricted domains as well.",
    )
    confirmation = forms.RegexField(
        r"(?i)^erase$",
        label="To confirm, type “erase”",
        strip=True,
        error_messages={"invalid": "That is not the word “erase”, so nothing was erased."},
        widget=forms.TextInput(TYPED),
    )


@signed_in
def erase_account(request: UserRequest) -> HttpResponse:
    """What stands in the way is said first, so that nobody proves who they are for nothing."""
    user = request.user
    # Someone who signs in only through GitHub or the like has nothing to be asked for but a new sign-in.
    can_prove = bool(get_adapter().get_reauthentication_methods(user))
    is_fresh = user.last_login and timezone.now() - user.last_login < FRESH
    obstacles = {
        "owned_alone": list(actions.owned_alone(user)),
        "only_operator": actions.is_only_operator(user),
        "must_sign_in": not (can_prove or is_fresh),
    }
    if any(obstacles.values()):
        return render(request, "erasure/not_yet.html", obstacles)
    return reauthentication_required(_confirm, enabled=can_prove)(request)


def _confirm(request: UserRequest) -> HttpResponse:
    form = OwnErasureForm(request.POST or None, email=request.user.email)
    if form.is_valid():
        with refusals_on(form):
            actions.erase_own_account(request.user, with_writing=form.cleaned_data["with_writing"])
            logout(request)
            messages.success(request, "Your account is erased.")
            return redirect("account_login")
    return render(request, "erasure/account.html", {"form": form})


@requires(Role.ADMIN)
def erase_member(request: MemberRequest) -> HttpResponse:
    actor = request.actor
    # By id, so that no address gets into a URL, and from there into a log.
    form = MemberErasureForm(request.POST or None, initial={"email": _chosen_address(request)})
    if form.is_valid():
        email, with_writing = form.cleaned_data["email"], form.cleaned_data["with_writing"]
        with refusals_on(form):
            try:
                actions.erase_from_workspace(email, with_writing=with_writing, actor=actor)
            except Denied as refusal:
                form.add_error("email", str(refusal))
            else:
                messages.success(request, "They are erased. Their name leaves memories and tickets shortly.")
                return redirect("erase_member", actor.workspace.slug)
    erasures = actor.workspace.erasures.filter(first_done_at=None).order_by("created_at")
    return render(request, "erasure/member.html", {"form": form, "erasures": erasures})


def _chosen_address(request: MemberRequest) -> str:
    try:
        chosen = request.actor.workspace.memberships.filter(pk=request.GET.get("member", ""))
    except forms.ValidationError:
        return ""
    return chosen.values_list("user__email", flat=True).first() or ""

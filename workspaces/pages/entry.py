"""The ways in: the first owner's link, an invitation, and the front door."""

from allauth.account.utils import perform_login
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from workspaces import setup
from workspaces.access import UserRequest, public, signed_in
from workspaces.actions import invitations
from workspaces.actions.workspaces import create_workspace
from workspaces.errors import Clash
from workspaces.forms import FirstOwnerForm, NewcomerForm, NewWorkspaceForm, refusals_on
from workspaces.models import Membership
from workspaces.pages.errors import error_page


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
    if not setup.is_valid(token):
        detail = "It works once, for a day. If nobody has used it, restart Teamlore for a new one."
        return error_page(request, 404, "This link has run out", detail)
    form = FirstOwnerForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            return _welcome(request, setup.create_first_owner(**form.cleaned_data))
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
        return redirect(create_workspace(**form.cleaned_data, owner=request.user))
    return render(request, "workspaces/new.html", {"form": form})


def _join_with_account(request: UserRequest, opened: invitations.Opened) -> HttpResponse:
    invitation = opened.invitation
    is_invitee = request.user.is_authenticated and request.user.email == invitation.email
    if invitations.is_fulfilled(invitation, request.user.pk):
        return redirect(invitation.workspace)
    if is_invitee and request.method == "POST":
        try:
            return redirect(invitations.accept_invitation(opened, request.user).workspace)
        except Clash as clash:
            return error_page(request, clash.status, "You cannot join just now", str(clash))
    return render(request, "workspaces/join.html", {"invitation": invitation, "is_invitee": is_invitee})


def _welcome(request: UserRequest, membership: Membership) -> HttpResponse:
    connect = reverse("connect", args=[membership.workspace.slug])
    return perform_login(request, membership.user, redirect_url=connect)

"""Settings of the workspace as a whole."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from workspaces.actions import seats, workspaces
from workspaces.adapter import get_adapter
from workspaces.auth.access import SECOND_FACTORS, MemberRequest, done, requires
from workspaces.errors import Invalid
from workspaces.forms import WorkspaceForm
from workspaces.models import Role
from workspaces.seen import EditForm


class RenameForm(EditForm, WorkspaceForm):
    pass


class SeatLimitForm(EditForm):
    limit = forms.IntegerField(
        label="Seat limit",
        required=False,
        min_value=1,
        max_value=1_000_000,
        widget=forms.NumberInput({"placeholder": "None"}),
    )


@requires(Role.ADMIN)
def general(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    form = RenameForm(request.POST or None, initial={"name": workspace.name})
    if form.is_valid():
        if not form.changes:
            return done(request, "Nothing was changed.", "general")
        workspaces.rename_workspace(form.changes["name"], actor=request.actor)
        return done(request, "The workspace is renamed.", "general")
    context = {
        "form": form,
        "plan": get_adapter().plan_name(workspace),
        "seat_form": SeatLimitForm(initial={"limit": workspace.seat_limit}),
        "unprotected": workspace.memberships.exclude(user__authenticator__type__in=SECOND_FACTORS).count(),
        "grace_days": workspaces.GRACE.days,
    }
    return render(request, "workspaces/general.html", context)


@requires(Role.ADMIN)
@require_POST
def language(request: MemberRequest) -> HttpResponse:
    workspaces.set_language(request.POST.get("language", ""), actor=request.actor)
    return done(request, "Saved. Memories are indexed again, and found by their words meanwhile.", "overview")


@requires(Role.ADMIN)
@require_POST
def second_factor(request: MemberRequest) -> HttpResponse:
    is_required = request.POST.get("required") == "yes"
    workspaces.require_second_factor(is_required, actor=request.actor)
    return done(request, f"A second factor is now {'required' if is_required else 'optional'}.")


@requires(Role.OWNER)
@require_POST
def seat_limit(request: MemberRequest) -> HttpResponse:
    form = SeatLimitForm(request.POST, initial={"limit": request.actor.workspace.seat_limit})
    form.require_no_clash()
    if not form.is_valid():
        raise Invalid("Give a whole number of seats, or leave it empty for no limit.")
    seats.set_seat_limit(form.cleaned_data["limit"], actor=request.actor)
    return done(request, "The seat limit is saved.")


@requires(Role.OWNER)
@require_POST
def delete(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    if request.POST.get("name", "").split() != workspace.name.split():
        raise Invalid("That is not the workspace's name, so nothing was deleted.")
    workspaces.delete_workspace(actor=request.actor)
    return redirect(workspace)


@requires(Role.OWNER)
@require_POST
def reopen(request: MemberRequest) -> HttpResponse:
    workspaces.reopen_workspace(actor=request.actor)
    return done(request, "The workspace is open, and its keys work again.", "overview")


@requires(Role.OWNER)
@require_POST
def restore(request: MemberRequest) -> HttpResponse:
    workspaces.restore_workspace(actor=request.actor)
    return done(request, "The workspace is back, and its keys work again.", "overview")

"""Settings of the workspace as a whole."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from workspaces.actions import seats, workspaces
from workspaces.adapter import get_adapter
from workspaces.auth.access import MemberRequest, back, requires
from workspaces.auth.guards import SECOND_FACTORS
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
        if form.changes:
            workspaces.rename_workspace(form.changes["name"], actor=request.actor)
        messages.success(request, "The workspace is renamed." if form.changes else "Nothing was changed.")
        return redirect("general", workspace.slug)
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
def second_factor(request: MemberRequest) -> HttpResponseBase:
    is_required = request.POST.get("required") == "yes"
    workspaces.require_second_factor(is_required, actor=request.actor)
    messages.success(request, f"A second factor is now {'required' if is_required else 'optional'}.")
    return back(request)


@requires(Role.OWNER)
@require_POST
def seat_limit(request: MemberRequest) -> HttpResponseBase:
    form = SeatLimitForm(request.POST, initial={"limit": request.actor.workspace.seat_limit})
    form.require_no_clash()
    if not form.is_valid():
        raise Invalid("Give a whole number of seats, or leave it empty for no limit.")
    seats.set_seat_limit(form.cleaned_data["limit"], actor=request.actor)
    messages.success(request, "The seat limit is saved.")
    return back(request)


@requires(Role.OWNER)
@require_POST
def delete(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    if request.POST.get("name", "").strip() != workspace.name:
        raise Invalid("That is not the workspace's name, so nothing was deleted.")
    workspaces.delete_workspace(actor=request.actor)
    return redirect(workspace)


@requires(Role.OWNER)
@require_POST
def reopen(request: MemberRequest) -> HttpResponse:
    workspaces.reopen_workspace(actor=request.actor)
    messages.success(request, "The workspace is open, and its keys work again.")
    return redirect(request.actor.workspace)


@requires(Role.OWNER)
@require_POST
def restore(request: MemberRequest) -> HttpResponse:
    workspaces.restore_workspace(actor=request.actor)
    messages.success(request, "The workspace is back, and its keys work again.")
    return redirect(request.actor.workspace)

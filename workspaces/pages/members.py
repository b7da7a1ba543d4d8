from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from workspaces.access import MemberRequest, requires
from workspaces.actions import invitations, members
from workspaces.errors import Invalid
from workspaces.forms import InvitationForm, RoleForm, refusals_on
from workspaces.models import Role


@requires(Role.VIEWER)
def member_list(request: MemberRequest) -> HttpResponse:
    return _render(request, InvitationForm())


@requires(Role.ADMIN)
@require_POST
def invite(request: MemberRequest) -> HttpResponse:
    form = InvitationForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            link = invitations.invite(actor=request.actor, **form.cleaned_data)
            return _render(request, InvitationForm(), link=link, invited=form.cleaned_data["email"])
    return _render(request, form)


@requires(Role.ADMIN)
@require_POST
def revoke_invitation(request: MemberRequest, invitation_id: UUID) -> HttpResponse:
    invitation = get_object_or_404(request.actor.workspace.invitations, pk=invitation_id)
    invitations.revoke_invitation(invitation, actor=request.actor)
    messages.success(request, f"The invitation for {invitation} no longer works.")
    return redirect("members", request.actor.workspace.slug)


@requires(Role.ADMIN)
@require_POST
def change_role(request: MemberRequest, member_id: UUID) -> HttpResponse:
    membership = get_object_or_404(request.actor.workspace.memberships, pk=member_id)
    form = RoleForm(request.POST)
    if not form.is_valid():
        raise Invalid("Choose one of the five roles.")
    members.change_role(membership, form.cleaned_data["role"], actor=request.actor)
    messages.success(request, f"The role of {membership.user} is now {membership.role}.")
    return redirect("members", request.actor.workspace.slug)


@requires(Role.ADMIN)
@require_POST
def remove_member(request: MemberRequest, member_id: UUID) -> HttpResponse:
    membership = get_object_or_404(request.actor.workspace.memberships, pk=member_id)
    members.remove_member(membership, actor=request.actor)
    messages.success(request, f"{membership.user} was removed. Their memories stay.")
    if membership.user == request.user:
        return redirect("home")
    return redirect("members", request.actor.workspace.slug)


def _render(request: MemberRequest, form: InvitationForm, **extra: str) -> HttpResponse:
    workspace = request.actor.workspace
    context = {
        "form": form,
        "memberships": workspace.memberships.select_related("user").order_by("user__name", "user__email"),
        "invitations": workspace.invitations.order_by("email"),
        "roles": [role for role in Role if request.actor.is_at_least(role)],
    }
    return render(request, "workspaces/members.html", context | extra)

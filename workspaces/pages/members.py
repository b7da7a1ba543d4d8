from datetime import timedelta
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from workspaces.access import MemberRequest, back, requires
from workspaces.actions import members, seats
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.pages.invitations import pending
from workspaces.scim.actions.connection import issuer_of_token

PAGE = 100
TURNED_AWAY_SHOWN = timedelta(days=14)


class MemberSearch(forms.Form):
    q = forms.CharField(required=False)
    idle = forms.BooleanField(required=False)


@requires(Role.VIEWER)
def member_list(request: MemberRequest) -> HttpResponse:
    actor, workspace = request.actor, request.actor.workspace
    search = MemberSearch(request.GET)
    wanted = search.cleaned_data if search.is_valid() else {}
    idle = seats.idle_members(workspace)
    shown = idle if wanted.get("idle") and actor.may["admin"] else workspace.memberships.all()
    if words := wanted.get("q"):
        shown = shown.filter(Q(user__name__icontains=words) | Q(user__email__icontains=words))
    shown = shown.annotate(is_idle=Exists(idle.filter(pk=OuterRef("pk")))).order_by(
        "user__name", "user__email"
    )
    shown = shown.select_related("user").prefetch_related("groups")
    page = Paginator(shown, PAGE).get_page(request.GET.get("page"))
    removals = members.removals(workspace, page)
    rows = [(membership, removals[membership.pk]) for membership in page]
    context: dict[str, object] = {"page": page, "rows": rows, "wanted": wanted}
    if actor.may["admin"]:
        still_out = seats.turned_away(workspace, TURNED_AWAY_SHOWN).exclude(
            subject__in=workspace.memberships.values("user__email")
        )
        context |= {
            "seats": seats.count_seats(workspace),
            "invitations": pending(actor),
            "turned_away": sorted(set(still_out.values_list("subject", flat=True))),
            "roles": [role for role in Role if actor.is_at_least(role)],
        }
    return render(request, "workspaces/members.html", context)


@requires(Role.ADMIN)
@require_POST
def change_role(request: MemberRequest, member_id: UUID) -> HttpResponseBase:
    membership = get_object_or_404(request.actor.workspace.memberships, pk=member_id)
    if (role := request.POST.get("role")) not in Role.values:
        raise Invalid("Choose one of the five roles.")
    invitations = seats.open_invitations(request.actor.workspace).filter(inviter_id=membership.user_id)
    invited, issuer = invitations.count(), issuer_of_token(request.actor.workspace)
    members.change_role(membership, Role(role), actor=request.actor, seen=request.POST.get("seen", ""))
    revoked = invited - invitations.count()
    also = f" {revoked} of their open invitations ended with that." if revoked else ""
    if issuer and not issuer_of_token(request.actor.workspace):
        also += " The SCIM token that they made is revoked, so provisioning stops until there is a new one."
    because = "" if membership.role == role else ", because a group gives them that"
    messages.success(request, f"The role of {membership.user} is {membership.role}{because}.{also}")
    return back(request)


@requires(Role.OWNER)
@require_POST
def transfer(request: MemberRequest, member_id: UUID) -> HttpResponseBase:
    membership = get_object_or_404(request.actor.workspace.memberships, pk=member_id)
    members.transfer_ownership(membership, actor=request.actor)
    messages.success(request, f"{membership.user} is now an owner, and you are an admin.")
    return back(request)


@requires(Role.ADMIN)
@require_POST
def remove_member(request: MemberRequest, member_id: UUID) -> HttpResponseBase:
    membership = get_object_or_404(request.actor.workspace.memberships, pk=member_id)
    members.remove_member(membership, actor=request.actor, seen=request.POST.get("seen", ""))
    messages.success(request, f"{membership.user} was removed. Their memories stay.")
    return redirect("home") if membership.user == request.user else back(request)


@requires(Role.VIEWER)
@require_POST
def leave(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    membership = workspace.memberships.get(user=request.user)
    members.remove_member(membership, actor=request.actor, seen=request.POST.get("seen", ""))
    messages.success(request, f"You have left {workspace}.")
    return redirect("home")

"""The members of a workspace, and its invitations."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from workspaces import invitation_lists
from workspaces.actions import invitations, members, seats
from workspaces.auth.access import MemberRequest, back, done, requires
from workspaces.errors import Invalid
from workspaces.forms import refusals_on
from workspaces.models import Invitation, Mail, Role
from workspaces.scim.tokens import issuer_of_token
from workspaces.tenancy.actors import Actor

PAGE = 100
TURNED_AWAY_SHOWN = timedelta(days=14)


class InvitationForm(forms.Form):
    pasted = forms.CharField(
        label="Addresses",
        required=False,
        help_text="Paste them as you have them, or from a spreadsheet. A role may follow each address.",
        widget=forms.Textarea({"rows": 6, "autofocus": True}),
    )
    file = forms.FileField(
        label="Or a CSV file",
        required=False,
        help_text="A column headed email, and if you like one headed role.",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
    )

    def __init__(self, *args: Any, actor: Actor, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offered = [(role.value, role.label) for role in Role if actor.is_at_least(role)]
        self.fields["role"] = forms.TypedChoiceField(choices=offered, coerce=Role, initial=Role.MEMBER)

    def guests(self) -> list[invitation_lists.Guests]:
        upload = self.cleaned_data["file"]
        read = [invitation_lists.read_pasted(self.cleaned_data["pasted"])]
        read += [invitation_lists.read_csv(upload.read())] if upload else []
        if not any(guests.roles for guests in read):
            raise Invalid("There is no e-mail address in that.")
        return read


@dataclass(frozen=True)
class Pending:
    invitation: Invitation
    link: str
    mail_failure: str


def pending(actor: Actor) -> list[Pending]:
    open_ones = seats.unanswered_invitations(actor.workspace).order_by("email")
    failing = Mail.objects.filter(recipient__in=open_ones.values("email")).exclude(failure="")
    failures = dict(failing.values_list("recipient", "failure"))
    return [Pending(one, invitations.link_for(one, actor), failures.get(one.email, "")) for one in open_ones]


@requires(Role.ADMIN)
def invite(request: MemberRequest) -> HttpResponse:
    actor = request.actor
    form = InvitationForm(request.POST or None, request.FILES or None, actor=actor)
    if form.is_valid():
        with refusals_on(form):
            read = form.guests()
            stated = {email: role for one in read for email, role in one.roles.items() if role}
            roles = {
                email: stated.get(email, form.cleaned_data["role"]) for one in read for email in one.roles
            }
            invited = invitations.invite(roles, actor=actor)
            return done(request, _report(len(invited), len(roles), read), "members")
    return render(
        request, "workspaces/invite.html", {"form": form, "seats": seats.count_seats(actor.workspace)}
    )


@requires(Role.ADMIN)
@require_POST
def resend(request: MemberRequest, invitation_id: UUID) -> HttpResponse:
    invitation = get_object_or_404(request.actor.workspace.invitations, pk=invitation_id)
    invitations.invite({invitation.email: Role(invitation.role)}, actor=request.actor)
    state = "is on its way" if settings.SENDS_MAIL else "is ready to copy"
    return done(request, f"A new link for {invitation} {state}. The earlier one no longer works.")


@requires(Role.ADMIN)
@require_POST
def revoke(request: MemberRequest, invitation_id: UUID) -> HttpResponse:
    invitation = get_object_or_404(request.actor.workspace.invitations, pk=invitation_id)
    invitations.revoke_invitation(invitation, actor=request.actor)
    return done(request, f"The invitation for {invitation} no longer works.")


def _report(invited: int, listed: int, read: list[invitation_lists.Guests]) -> str:
    said = [f"Invited {invited} {pluralize(invited, 'person,people')}."]
    if invited:
        said.append(
            "The mail is on its way." if settings.SENDS_MAIL else "Copy each one's link, and send it to them."
        )
    if listed > invited:
        said.append(f"{listed - invited} {pluralize(listed - invited, 'is a member,are members')} already.")
    if lines := [str(number) for guests in read for number in guests.passed_over]:
        said.append(
            f"No address on line{pluralize(lines)} {', '.join(lines[:10])}{'…' if lines[10:] else '.'}"
        )
    return " ".join(said)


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
def change_role(request: MemberRequest, member_id: UUID) -> HttpResponse:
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
    return done(request, f"The role of {membership.user} is {membership.role}{because}.{also}")


@requires(Role.OWNER)
@require_POST
def transfer(request: MemberRequest, member_id: UUID) -> HttpResponse:
    membership = get_object_or_404(request.actor.workspace.memberships, pk=member_id)
    members.transfer_ownership(membership, actor=request.actor)
    return done(request, f"{membership.user} is now an owner, and you are an admin.")


@requires(Role.ADMIN)
@require_POST
def remove_member(request: MemberRequest, member_id: UUID) -> HttpResponse:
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

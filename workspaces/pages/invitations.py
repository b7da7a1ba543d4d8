from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from workspaces.access import MemberRequest, back, requires
from workspaces.actions import invitations, seats
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.forms import refusals_on
from workspaces.models import Invitation, Mail, Role
from workspaces.pages import guest_lists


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

    def guests(self) -> list[guest_lists.Guests]:
        upload = self.cleaned_data["file"]
        read = [guest_lists.read_pasted(self.cleaned_data["pasted"])]
        read += [guest_lists.read_csv(upload.read())] if upload else []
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
    return [
        # Whoever holds an owner's link can become that owner.
        Pending(one, invitations.link_to(one) if actor.may[one.role] else "", failures.get(one.email, ""))
        for one in open_ones
    ]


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
            messages.success(request, _report(len(invited), len(roles), read))
            return redirect("members", actor.workspace.slug)
    return render(
        request, "workspaces/invite.html", {"form": form, "seats": seats.count_seats(actor.workspace)}
    )


@requires(Role.ADMIN)
@require_POST
def resend(request: MemberRequest, invitation_id: UUID) -> HttpResponseBase:
    invitation = get_object_or_404(request.actor.workspace.invitations, pk=invitation_id)
    invitations.invite({invitation.email: Role(invitation.role)}, actor=request.actor)
    done = "is on its way" if settings.SENDS_MAIL else "is ready to copy"
    messages.success(request, f"A new link for {invitation} {done}. The earlier one no longer works.")
    return back(request)


@requires(Role.ADMIN)
@require_POST
def revoke(request: MemberRequest, invitation_id: UUID) -> HttpResponseBase:
    invitation = get_object_or_404(request.actor.workspace.invitations, pk=invitation_id)
    invitations.revoke_invitation(invitation, actor=request.actor)
    messages.success(request, f"The invitation for {invitation} no longer works.")
    return back(request)


def _report(invited: int, listed: int, read: list[guest_lists.Guests]) -> str:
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

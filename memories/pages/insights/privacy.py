"""What the workspace keeps, and for how long."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memories.insights.privacy import set_privacy
from workspaces.access import MemberRequest, requires
from workspaces.actions.privacy import LONGEST_RETENTION
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.seen import EditForm


class PrivacyForm(EditForm):
    keeps_queries = forms.BooleanField(
        label="Keep the text of searches",
        required=False,
        help_text="Gaps are made from it, and shown without names. Turning this off erases the text that is "
        "kept, the gaps, and what search learned from it. The figures stay.",
    )
    keeps_prompts = forms.BooleanField(
        label="Also keep the prompts and failed commands that hooks send",
        required=False,
        help_text="Only the person whose run it was can read them. Turning this off erases them.",
    )
    measures_members = forms.BooleanField(
        label="Show figures by member",
        required=False,
        help_text="Everyone in the workspace can then filter by a person, and see who was active and whose "
        "memories helped most. Nobody sees what another person asked.",
    )
    retention_days = forms.IntegerField(
        label="Days to keep each search",
        widget=forms.NumberInput({"min": 1, "max": LONGEST_RETENTION, "class": "days"}),
        help_text="After that it is dropped for good, with its text, and lives on only in the figures. "
        "Reactions and the audit trail are a memory's history, and stay. So does a query that led to a "
        "reaction, which search learns from and nobody is shown.",
    )


@requires(Role.ADMIN)
def privacy(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    initial = vars(workspace).copy()
    form = PrivacyForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            set_privacy(**form.changes, actor=request.actor)
            messages.success(request, "The privacy settings are saved.")
            return redirect("privacy", workspace.slug)
    return render(request, "insights/privacy.html", {"form": form})

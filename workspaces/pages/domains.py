from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from workspaces.access import MemberRequest, requires
from workspaces.actions import domains, seats
from workspaces.forms import MembersField, refusals_on
from workspaces.models import Domain, Role, Workspace
from workspaces.seen import EditForm


class DomainForm(EditForm, forms.ModelForm[Domain]):
    class Meta:
        model = Domain
        fields = ["name", "description", "repo_patterns", "recheck_days", "holds_writes"]
        fields += ["is_restricted", "members", "groups"]
        widgets = {"repo_patterns": forms.Textarea({"rows": 2})}

    def __init__(self, *args: Any, workspace: Workspace, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["members"] = MembersField(workspace)
        self.fields["groups"] = forms.ModelMultipleChoiceField(
            workspace.groups.all(), required=False, widget=MembersField.widget
        )

    def clean_repo_patterns(self) -> str:
        patterns = self.cleaned_data["repo_patterns"].lower().replace(",", " ").split()
        if any(":" in pattern or pattern.endswith(".git") for pattern in patterns):
            raise forms.ValidationError(
                "Write each as owner/name, without a host or .git; * stands for anything."
            )
        return "\n".join(patterns)


@requires(Role.ADMIN)
def domain_list(request: MemberRequest) -> HttpResponse:
    listed = request.actor.workspace.domains.prefetch_related("members", "groups")
    return render(request, "workspaces/domains.html", {"domains": listed})


@requires(Role.ADMIN)
@transaction.atomic
def edit_domain(request: MemberRequest, domain_id: UUID | None = None) -> HttpResponse:
    actor = request.actor
    if request.POST:
        # The list of readers must not change between merging it and saving it.
        seats.lock(actor.workspace)
    domain = get_object_or_404(actor.workspace.domains, pk=domain_id) if domain_id else None
    form = DomainForm(request.POST or None, instance=domain, workspace=actor.workspace)
    if form.is_valid():
        with refusals_on(form):
            if domain:
                domains.change_domain(domain, actor=actor, **form.changes)
            else:
                domains.create_domain(actor=actor, **form.cleaned_data)
            messages.success(request, "The domain is saved.")
            return redirect("domains", actor.workspace.slug)
    return render(request, "workspaces/domain.html", {"form": form, "domain": domain})


@requires(Role.ADMIN)
@require_POST
def archive_domain(request: MemberRequest, domain_id: UUID) -> HttpResponse:
    domain = get_object_or_404(request.actor.workspace.domains, pk=domain_id)
    archived = request.POST.get("archived") != "no"
    domains.archive_domain(domain, actor=request.actor, archived=archived)
    messages.success(request, f"{domain} is {'archived' if archived else 'back in use'}.")
    return redirect("domains", request.actor.workspace.slug)

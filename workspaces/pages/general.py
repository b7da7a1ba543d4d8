"""The workspace's name and its domains."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from workspaces.access import MemberRequest, requires
from workspaces.actions import domains, workspaces
from workspaces.forms import DomainForm, WorkspaceForm, refusals_on
from workspaces.models import Role


@requires(Role.ADMIN)
def general(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    form = WorkspaceForm(request.POST or None, initial={"name": workspace.name})
    if form.is_valid():
        workspaces.rename_workspace(form.cleaned_data["name"], actor=request.actor)
        messages.success(request, "The workspace is renamed.")
        return redirect("general", workspace.slug)
    return render(request, "workspaces/general.html", {"form": form})


@requires(Role.ADMIN)
def edit_domain(request: MemberRequest, domain_id: UUID | None = None) -> HttpResponse:
    actor = request.actor
    domain = get_object_or_404(actor.workspace.domains, pk=domain_id) if domain_id else None
    form = DomainForm(request.POST or None, instance=domain)
    if form.is_valid():
        with refusals_on(form):
            if domain:
                domains.change_domain(domain, actor=actor, **form.cleaned_data)
            else:
                domains.create_domain(actor=actor, **form.cleaned_data)
            messages.success(request, "The domain is saved.")
            return redirect("general", actor.workspace.slug)
    return render(request, "workspaces/domain.html", {"form": form, "domain": domain})

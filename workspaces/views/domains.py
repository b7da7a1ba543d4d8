"""Domains, and the groups that read them."""

from typing import Any
from uuid import UUID

from django import forms
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from workspaces.actions import domains, groups, seats
from workspaces.auth.access import MemberRequest, done, requires
from workspaces.errors import Invalid
from workspaces.forms import MembersField, refusals_on
from workspaces.models import Domain, Group, Role, Workspace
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
        try:
            return domains.read_patterns(self.cleaned_data["repo_patterns"])
        except Invalid as refusal:
            raise forms.ValidationError(str(refusal)) from None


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
            return done(request, "The domain is saved.", "domains")
    return render(request, "workspaces/domain.html", {"form": form, "domain": domain})


@requires(Role.ADMIN)
@require_POST
def archive_domain(request: MemberRequest, domain_id: UUID) -> HttpResponse:
    domain = get_object_or_404(request.actor.workspace.domains, pk=domain_id)
    archived = request.POST.get("archived") != "no"
    domains.archive_domain(domain, actor=request.actor, archived=archived)
    return done(request, f"{domain} is {'archived' if archived else 'back in use'}.", "domains")


class NameForm(forms.Form):
    name = forms.CharField(label="New group", max_length=200)


class GroupForm(EditForm):
    name = forms.CharField(max_length=200)
    role = forms.ChoiceField(
        required=False,
        choices=[("", "No role"), *Role.choices[1:-1]],
        help_text="Its members have at least this role for as long as they are in it.",
    )

    def __init__(self, data: Any, *, group: Group) -> None:
        super().__init__(
            data, initial={"name": group.name, "role": group.role, "members": group.members.all()}
        )
        if group.is_provisioned:
            del self.fields["name"]
        else:
            self.fields["members"] = MembersField(group.workspace)


@requires(Role.ADMIN)
def group_list(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    form = NameForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            group = groups.create_group(form.cleaned_data["name"], actor=request.actor)
            return redirect("edit_group", workspace.slug, group.pk)
    listed = workspace.groups.annotate(size=Count("members")).prefetch_related("domains").order_by("name")
    return render(request, "workspaces/groups.html", {"form": form, "groups": listed})


@requires(Role.ADMIN)
@transaction.atomic
def edit_group(request: MemberRequest, group_id: UUID) -> HttpResponse:
    actor = request.actor
    if request.POST:
        # The list of members must not change between merging it and saving it.
        seats.lock(actor.workspace)
    group = get_object_or_404(actor.workspace.groups, pk=group_id)
    form = GroupForm(request.POST or None, group=group)
    if form.is_valid():
        with refusals_on(form), transaction.atomic():
            if not group.is_provisioned:
                groups.rename_group(group, form.cleaned_data["name"], actor=actor)
                groups.set_group_members(group, form.cleaned_data["members"], actor=actor)
            groups.set_group_role(group, form.cleaned_data["role"], actor=actor)
            return done(request, "The group is saved.", "groups")
    members = group.members.select_related("user").order_by("user__email")
    context = {"form": form, "group": group, "members": members, "seen": groups.seen_token(group)}
    others = Q(own_role__in=[Role.ADMIN, Role.OWNER]) | Q(
        groups__in=actor.workspace.groups.filter(role=Role.ADMIN).exclude(pk=group.pk)
    )
    context["makes_me_admin"] = not actor.workspace.memberships.filter(others, user=actor.user).exists()
    return render(request, "workspaces/group.html", context)


@requires(Role.ADMIN)
@require_POST
def delete_group(request: MemberRequest, group_id: UUID) -> HttpResponse:
    group = get_object_or_404(request.actor.workspace.groups, pk=group_id)
    groups.delete_group(group, actor=request.actor, seen=request.POST.get("seen", ""))
    return done(request, f"{group} is deleted. Its people are still members.", "groups")

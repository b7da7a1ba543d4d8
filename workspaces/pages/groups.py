from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from workspaces.access import MemberRequest, requires
from workspaces.actions import groups, seats
from workspaces.forms import MembersField, refusals_on
from workspaces.models import Group, Role
from workspaces.seen import EditForm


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
            messages.success(request, "The group is saved.")
            return redirect("groups", actor.workspace.slug)
    members = group.members.select_related("user").order_by("user__email")
    context = {"form": form, "group": group, "members": members, "seen": groups.seen_token(group)}
    return render(request, "workspaces/group.html", context)


@requires(Role.ADMIN)
@require_POST
def delete_group(request: MemberRequest, group_id: UUID) -> HttpResponse:
    group = get_object_or_404(request.actor.workspace.groups, pk=group_id)
    groups.delete_group(group, actor=request.actor, seen=request.POST.get("seen", ""))
    messages.success(request, f"{group} is deleted. Its people are still members.")
    return redirect("groups", request.actor.workspace.slug)

"""The operator's site. It shows no content, opens no workspace, and changes things only through actions."""

from collections.abc import Callable
from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.views import redirect_to_login
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from workspaces.actions import people, seats
from workspaces.actions.audit import operator_label
from workspaces.adapter import get_adapter
from workspaces.errors import Refusal, error_page
from workspaces.models import AuditEntry, Membership, User, Workspace
from workspaces.seen import EditForm
from workspaces.tenancy.actors import Actor


class OperatorSite(admin.AdminSite):
    site_title = site_header = "Teamlore operator"
    index_title = "This installation"

    def has_permission(self, request: HttpRequest) -> bool:
        return isinstance(request.user, User) and request.user.is_operator

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """The admin's own form would skip the second factor and the rate limit."""
        if request.user.is_authenticated:
            return error_page(request, 403, "For the operator", "These pages are for whoever runs Teamlore.")
        return redirect_to_login(reverse("admin:index"))

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account_change_password")

    def get_urls(self) -> list[Any]:
        unwanted = ("password_change_done", "view_on_site", "autocomplete")
        return [route for route in super().get_urls() if getattr(route, "name", "") not in unwanted]


site = OperatorSite()
site.disable_action("delete_selected")


def operator_in(workspace: Workspace, request: HttpRequest) -> Actor:
    return Actor.system(workspace, operator_label(cast(User, request.user)))


def act_on(request: HttpRequest, name: str, action: Callable[..., object], *args: Any, **kwargs: Any) -> None:
    """Runs an action on one of the chosen rows, and says how it went."""
    try:
        action(*args, **kwargs)
        messages.success(request, f"Done for {name}.")
    except Refusal as refusal:
        messages.error(request, str(refusal))


class ReadOnly(admin.ModelAdmin[Any]):
    view_on_site = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class EditModelForm(EditForm, forms.ModelForm[Any]):
    pass


class Editable(ReadOnly):
    form = EditModelForm

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        hidden = ["seen"] if self.has_change_permission(request, obj) else []
        return [(None, {"fields": [*self.get_fields(request, obj), *hidden]})]


@admin.register(Workspace, site=site)
class WorkspaceAdmin(Editable):
    list_display = ["name", "slug", "seats_used", "seat_limit", "region", "created_at", "erase_after"]
    readonly_fields = ["name", "slug", "region", "created_at", "erase_after"]
    fields = [*readonly_fields, "seat_limit"]
    search_fields = ["name", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Workspace]:
        return super().get_queryset(request).annotate(used=Count("memberships"))

    @admin.display(ordering="used")
    def seats_used(self, workspace: Any) -> int:
        return workspace.used

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Under a plan the limit is the plan's."""
        return obj is None or not get_adapter().plan_name(obj)

    def save_model(self, request: HttpRequest, obj: Workspace, form: Any, change: bool) -> None:
        seats.set_seat_limit(obj.seat_limit, actor=operator_in(obj, request))


@admin.register(User, site=site)
class UserAdmin(ReadOnly):
    fields = list_display = ("email", "name", "is_active", "is_operator", "created_at", "last_login")
    list_filter = ["is_active"]
    search_fields = ["email", "name"]
    actions = ["deactivate", "reactivate", "reset_second_factor"]

    @admin.action(description="Switch off these accounts and their keys")
    def deactivate(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            act_on(request, user.email, people.set_active, user, False, operator=request.user)

    @admin.action(description="Switch these accounts on again")
    def reactivate(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            act_on(request, user.email, people.set_active, user, True, operator=request.user)

    @admin.action(description="Remove their second factors")
    def reset_second_factor(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            act_on(request, user.email, people.reset_second_factor, user, operator=request.user)


@admin.register(Membership, site=site)
class MembershipAdmin(ReadOnly):
    fields = list_display = ("user", "workspace", "role", "created_at", "last_visit_at")
    list_filter = ["role"]
    list_select_related = ["user", "workspace"]
    search_fields = ["user__email", "workspace__name"]


@admin.register(AuditEntry, site=site)
class AuditAdmin(ReadOnly):
    fields = list_display = ("created_at", "workspace", "actor_name", "key_name", "action", "subject")
    list_filter = ["action"]
    list_select_related = ["workspace"]
    search_fields = ["actor_name", "subject"]

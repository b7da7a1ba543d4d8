from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from workspaces.admin import ReadOnly, act_on, operator_in, site
from workspaces.sso.actions import domains
from workspaces.sso.models import EmailDomain


@admin.register(EmailDomain, site=site)
class EmailDomainAdmin(ReadOnly):
    fields = list_display = ("name", "workspace", "proved_at", "is_vouched", "auto_join_role")
    list_select_related = ["workspace"]
    search_fields = ["name", "workspace__name"]
    actions = ["vouch", "remove"]

    @admin.action(description="Vouch for these claims, in place of a DNS record")
    def vouch(self, request: HttpRequest, chosen: QuerySet[EmailDomain]) -> None:
        for one in chosen:
            actor = operator_in(one.workspace, request)
            act_on(request, f"{one} in {one.workspace}", domains.vouch_for_domain, one.name, actor=actor)

    @admin.action(description="Take these domains from their workspaces")
    def remove(self, request: HttpRequest, chosen: QuerySet[EmailDomain]) -> None:
        for one in chosen:
            actor = operator_in(one.workspace, request)
            act_on(request, f"{one} in {one.workspace}", domains.remove_domain, one, actor=actor)

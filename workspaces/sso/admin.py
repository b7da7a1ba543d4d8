from collections.abc import Callable

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from workspaces.admin import ReadOnly, operator_in, site
from workspaces.errors import Refusal
from workspaces.sso.actions import domains
from workspaces.sso.models import EmailDomain
from workspaces.tenancy.actors import Actor


@admin.register(EmailDomain, site=site)
class EmailDomainAdmin(ReadOnly):
    fields = list_display = ("name", "workspace", "proved_at", "is_vouched", "auto_join_role")
    list_select_related = ["workspace"]
    search_fields = ["name", "workspace__name"]
    actions = ["vouch", "remove"]

    @admin.action(description="Vouch for these claims, in place of a DNS record")
    def vouch(self, request: HttpRequest, chosen: QuerySet[EmailDomain]) -> None:
        self._for_each(request, chosen, lambda one, actor: domains.vouch_for_domain(one.name, actor=actor))

    @admin.action(description="Take these domains from their workspaces")
    def remove(self, request: HttpRequest, chosen: QuerySet[EmailDomain]) -> None:
        self._for_each(request, chosen, lambda one, actor: domains.remove_domain(one, actor=actor))

    def _for_each(
        self, request: HttpRequest, chosen: QuerySet[EmailDomain], act: Callable[[EmailDomain, Actor], object]
    ) -> None:
        for domain in chosen:
            try:
                act(domain, operator_in(domain.workspace, request))
                messages.success(request, f"Done for {domain} in {domain.workspace}.")
            except Refusal as refusal:
                messages.error(request, str(refusal))

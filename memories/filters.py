"""People's filters, for the list page and REST. Unlike an agent's context, these exclude."""

from typing import Any

import django_filters as filters
from django.db.models import QuerySet

from memories.actions.lookup import known_repo
from memories.models import Kind, Memory, Status
from workspaces import scope

Memories = QuerySet[Memory]


class MemoryFilter(filters.FilterSet):
    status = filters.ChoiceFilter(choices=Status.choices)
    kind = filters.ChoiceFilter(choices=Kind.choices)
    tag = filters.CharFilter(method="with_tag")
    repo = filters.CharFilter(method="in_repo")
    domain = filters.CharFilter(method="in_domain")

    def with_tag(self, memories: Memories, name: str, tag: Any) -> Memories:
        return memories.filter(tags__contains=[tag])

    def in_repo(self, memories: Memories, name: str, repo: Any) -> Memories:
        return memories.filter(repo=known_repo(repo))

    def in_domain(self, memories: Memories, name: str, domain: Any) -> Memories:
        return memories.filter(domain_id=scope.current().domain(domain).pk)

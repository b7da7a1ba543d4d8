"""People's filters, for the list page and REST. Unlike an agent's context, these exclude."""

from typing import Any

import django_filters as filters
from django.db.models import Exists, OuterRef, Q, QuerySet

from memories.models import Kind, Memory, Status
from memories.repositories.names import known_repo
from memories.review import trust
from memories.review.models import WARNINGS, Concern
from workspaces.tenancy import scope

Memories = QuerySet[Memory]

ONLY = {"mine": "Mine", "pinned": "House rules", "verified": "Verified", "warned": "With warnings"}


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


class ListFilter(MemoryFilter):
    """With what only the page offers."""

    only = filters.ChoiceFilter(choices=list(ONLY.items()), method="narrowed")

    def narrowed(self, memories: Memories, name: str, only: Any) -> Memories:
        warnings = Concern.objects.filter(memory=OuterRef("pk"), closed_at=None, reason__in=WARNINGS)
        conditions = {
            "mine": Q(author_id=self.request.user.pk),
            "pinned": Q(pinned=True),
            "verified": Q(verified_at__isnull=False),
            "warned": Q(Exists(warnings)) | trust.is_overdue(),
        }
        return memories.filter(conditions[only])

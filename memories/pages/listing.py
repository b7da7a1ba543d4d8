"""The list of memories, with live search."""

from typing import Any

import django_filters as filters
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from memories.actions import lookup
from memories.filters import Memories, MemoryFilter
from memories.intake.characters import make_visible
from memories.models import Concern, Kind, Memory, Status, with_concerns
from memories.models.review import DISPUTES, DRIFT
from memories.pages import markdown
from memories.pages.paging import page_of
from memories.review import age
from memories.search.excerpts import excerpt
from memories.search.ranking import Match, rank
from memories.search.terms import terms
from workspaces.access import MemberRequest, requires
from workspaces.models import Role

PAGE = 25
MOST_MATCHES = 50
SNIPPET = 180
ANY = "any"
ORDERS = {
    "newest": ("Newest", "-created_at"),
    "oldest": ("Oldest", "created_at"),
    "trust": ("Most trusted", "-trust"),
    "unchecked": ("Longest unchecked", "confirmed_at"),
    "title": ("Title", "title"),
}
ONLY = {"mine": "Mine", "pinned": "House rules", "verified": "Verified", "warned": "With warnings"}


class ListFilter(MemoryFilter):
    only = filters.ChoiceFilter(choices=list(ONLY.items()), method="narrowed")

    def narrowed(self, memories: Memories, name: str, only: Any) -> Memories:
        warnings = Concern.objects.filter(memory=OuterRef("pk"), closed_at=None, reason__in=DISPUTES + DRIFT)
        conditions = {
            "mine": Q(author_id=self.request.user.pk),
            "pinned": Q(pinned=True),
            "verified": Q(verified_at__isnull=False),
            "warned": Q(Exists(warnings)) | age.is_overdue(),
        }
        return memories.filter(conditions[only])


@requires(Role.VIEWER)
def memory_list(request: MemberRequest) -> HttpResponse:
    chosen = request.GET.dict() | {"status": request.GET.get("status") or Status.ACTIVE}
    wanted = chosen | {"status": ""} if chosen["status"] == ANY else chosen
    memories = ListFilter(wanted, Memory.objects.all(), request=request).qs
    query = make_visible(chosen.get("q", "")).strip()
    order, number = chosen.get("sort", ""), chosen.get("page")
    if query:
        page = Paginator(_search(query, memories, order), PAGE).get_page(number)
    else:
        short_ids = _sorted(memories, order).values_list("short_id", flat=True)
        page = page_of(short_ids, PAGE, number, Memory.objects.all())
    matches = [row if isinstance(row, Match) else Match(row) for row in page]
    words = set(terms(query))
    context = {
        "page": page,
        "query": query,
        "chosen": chosen,
        "rows": [(match, excerpt(markdown.plain(match.memory.body), words, SNIPPET)) for match in matches],
        "is_narrowed": any(value for name, value in request.GET.items() if name not in ("sort", "page")),
    }
    if request.htmx.target == "results":
        return render(request, "memories/_results.html", context | {"is_fragment": True})
    return render(request, "memories/list.html", context | {"selects": _selects(request, chosen)})


def _sorted(memories: Memories, order: str) -> QuerySet[Memory]:
    return memories.order_by(ORDERS.get(order, ORDERS["newest"])[1], "-created_at", "pk")


def _search(query: str, memories: Memories, order: str) -> Any:
    if named := lookup.by_id(query):
        return [Match(named)]
    matches = rank(query, memories, MOST_MATCHES)
    if order not in ORDERS:
        return sorted(matches, key=lambda match: match.is_weak)
    # Sorted any other way, weak matches would bury the real ones.
    strong = memories.filter(pk__in=[one.memory.pk for one in matches if not one.is_weak])
    return _sorted(with_concerns(strong), order)


def _selects(request: MemberRequest, chosen: dict[str, Any]) -> list[dict[str, Any]]:
    repos = lookup.repos()[:500]
    domains = request.actor.domains.values()
    offered: dict[str, tuple[str, list[tuple[str, Any]]]] = {
        "only": ("Show", [("", "Everything"), *ONLY.items()]),
        "status": ("Status", [("", "Active"), *Status.choices[1:], (ANY, "Any status")]),
        "kind": ("Kind", [("", "Any kind"), *Kind.choices]),
        "repo": ("Repository", [("", "Any repository"), *((repo, repo) for repo in repos)]),
        "domain": (
            "Domain",
            [("", "Any domain"), *((one.slug, one.name) for one in domains if len(domains) > 1)],
        ),
        "sort": ("Order", [("", "Default order"), *((name, label) for name, (label, _) in ORDERS.items())]),
    }
    return [
        {"name": name, "label": label, "options": options, "value": chosen.get(name, "")}
        for name, (label, options) in offered.items()
        if len(options) > 1
    ]

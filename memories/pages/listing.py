"""The list of memories, with live search."""

from typing import Any
from urllib.parse import urlencode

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
from memories.repositories import names
from memories.review import age
from memories.search.excerpts import excerpt
from memories.search.ranking import Match, rank
from memories.search.terms import terms
from workspaces.access import MemberRequest, requires
from workspaces.models import Role

PAGE = 25
FIRST_LOOK = 50
# Ranking weighs every match, so it has to stop somewhere. The page then says that there are more.
MOST_MATCHES = 500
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
    memories = _filtered(chosen, request)
    query = make_visible(chosen.get("q", "")).strip()
    order, number = chosen.get("sort", ""), chosen.get("page")
    has_more = False
    if query:
        found, has_more = _search(query, memories)
        page = Paginator(_in_order(found, order), PAGE).get_page(number)
    else:
        short_ids = _sorted(memories, order).values_list("short_id", flat=True)
        page = page_of(short_ids, PAGE, number, Memory.objects.all())
    matches = [row if isinstance(row, Match) else Match(row) for row in page]
    words = set(terms(query))
    context = {
        "page": page,
        "query": query,
        "chosen": chosen,
        "has_more": has_more,
        "filters": urlencode({name: value for name, value in chosen.items() if value}),
        "rows": [(match, excerpt(markdown.plain(match.memory.body), words, SNIPPET)) for match in matches],
        "is_narrowed": any(value for name, value in request.GET.items() if name not in ("sort", "page")),
    }
    if request.htmx.target == "results":
        return render(request, "memories/_results.html", context | {"is_fragment": True})
    return render(request, "memories/list.html", context | {"selects": _selects(request, chosen)})


def listed(chosen: dict[str, str], request: MemberRequest) -> Memories:
    """What the list shows for these filters, without a search's weaker matches."""
    memories = _filtered(chosen, request)
    if query := make_visible(chosen.get("q", "")).strip():
        return _strong(_search(query, memories)[0])
    return memories


def _filtered(chosen: dict[str, Any], request: MemberRequest) -> Memories:
    wanted = chosen | {"status": ""} if chosen["status"] == ANY else chosen
    return ListFilter(wanted, Memory.objects.all(), request=request).qs


def _sorted(memories: Memories, order: str) -> QuerySet[Memory]:
    return memories.order_by(ORDERS.get(order, ORDERS["newest"])[1], "-created_at", "pk")


def _search(query: str, memories: Memories) -> tuple[list[Match], bool]:
    """The matches, and whether they were cut off."""
    if named := lookup.by_id(query):
        return [Match(named)], False
    matches = rank(query, memories, FIRST_LOOK)
    has_more = len(matches) == FIRST_LOOK
    # Weak matches never run out, so only good ones, or ones with the words, are a reason to look further.
    if has_more and _is_telling(matches[-1], query):
        wider = rank(query, memories, MOST_MATCHES)
        has_more = len(wider) == MOST_MATCHES and _is_telling(wider[-1], query)
        matches = [one for place, one in enumerate(wider) if place < FIRST_LOOK or _is_telling(one, query)]
    return sorted(matches, key=lambda match: match.is_weak), has_more


def _is_telling(match: Match, query: str) -> bool:
    return not match.is_weak or set(terms(query)) <= set(terms(" ".join(match.memory.lesson)))


def _strong(matches: list[Match]) -> Memories:
    return Memory.objects.filter(pk__in=[one.memory.pk for one in matches if not one.is_weak])


def _in_order(matches: list[Match], order: str) -> Any:
    # Sorted any other way, weak matches would bury the real ones.
    return _sorted(with_concerns(_strong(matches)), order) if order in ORDERS else matches


def _selects(request: MemberRequest, chosen: dict[str, Any]) -> list[dict[str, Any]]:
    repos = names.in_use()[:500]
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

"""The list of memories, with live search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from memories.actions import access
from memories.filters import ONLY, ListFilter
from memories.models import Kind, Memory, Status
from memories.repositories import names
from memories.review.models import with_concerns
from memories.search.excerpts import excerpt
from memories.search.ranking import Match, rank
from memories.search.relevance import Confidence
from memories.search.terms import terms
from memories.validation.reader import make_visible
from memories.views import formatting
from workspaces.auth.access import MemberRequest, requires
from workspaces.models import Role

Memories = QuerySet[Memory]

PARTS = {
    "meaning": ("Meaning", "How near it is to the query, beyond what all memories here share"),
    "words": ("Words", "The query's words that it has, rare ones counting most"),
    "identifiers": ("Exact identifier", "It has a name, code or path of the query, whole"),
    "crowding": ("Near many others", "What resembles many memories resembles any query"),
    "helped": ("Helped before", "It helped after a query like this one"),
    "irrelevant": ("Called irrelevant", "It was called irrelevant after a query like this one"),
    "trust": ("Trust", "What people have made of it"),
    "warning": ("Has a warning", "It may no longer hold"),
    "repository": ("Same repository", "It is about the asker's repository"),
    "path": ("Same path", "It is about a file that the asker is working on"),
}
VERDICTS = {
    Confidence.SURE: "A close match: a hook would offer it unasked.",
    Confidence.LIKELY: "A fair match: a search gives it, and a hook would stay silent.",
    Confidence.WEAK: "A weak match: a search marks it so, and a hook would stay silent.",
}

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


def page_of(
    short_ids: Sequence[str] | QuerySet[Memory, str], size: int, number: str | None, among: QuerySet[Memory]
) -> Page[Any]:
    """The ids are sorted and skipped alone, which is far quicker than whole rows."""
    page: Page[Any] = Paginator(short_ids, size).get_page(number)
    wanted = list(page)
    found = {one.short_id: one for one in with_concerns(among.filter(short_id__in=wanted))}
    page.object_list = [found[short_id] for short_id in wanted if short_id in found]
    return page


@dataclass(frozen=True)
class Part:
    label: str
    meaning: str
    points: int


@dataclass(frozen=True)
class Explanation:
    parts: list[Part]
    verdict: str

    @property
    def points(self) -> int:
        return sum(part.points for part in self.parts)


def explain(match: Match) -> Explanation:
    """In hundredths, leaving out what made no difference."""
    parts = [Part(*PARTS[name], round(value * 100)) for name, value in match.parts.items()]
    return Explanation([part for part in parts if part.points], VERDICTS[match.confidence])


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
        "rows": [(match, excerpt(formatting.plain(match.memory.body), words, SNIPPET)) for match in matches],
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
    if named := access.by_id(query):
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
    return not match.is_weak or set(terms(query)) <= set(terms(" ".join(match.memory.wording)))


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

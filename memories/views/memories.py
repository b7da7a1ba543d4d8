"""The list of memories, with live search, filters and saved views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from memories import filters
from memories.curation import bulk, facets
from memories.curation.actions import PARAMETERS, may_remove, visible_views
from memories.filters import ORDERS
from memories.models import Memory, Status
from memories.review.models import with_concerns
from memories.search.excerpts import excerpt
from memories.search.ranking import Match
from memories.search.relevance import Confidence
from memories.search.terms import terms
from memories.validation.reader import make_visible
from memories.views import formatting
from workspaces.auth.access import MemberRequest, requires
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.seen import token
from workspaces.tenancy.actors import Actor

PARTS = {
    "meaning": ("Meaning", "How near it is to the query, beyond what all memories here share"),
    "words": ("Words", "The query's words that it has, rare ones counting most"),
    "identifiers": ("Exact identifier", "It has a name, code or path of the query, whole"),
    "crowding": ("Near many others", "What resembles many memories resembles any query"),
    "helped": ("Helped before", "It helped after a query like this one"),
    "irrelevant": ("Called irrelevant", "It was called irrelevant after a query like this one"),
    "trust": ("Trust", "Whether people verified it, or said that it helped"),
    "warning": ("Has a warning", "It may no longer hold"),
    "imported": ("Imported", "A commit or a section of the docs comes after what was written on purpose."),
    "repository": ("Same repository", "It is about the asker's repository"),
    "path": ("Same path", "It is about a file that the asker is working on"),
}
VERDICTS = {
    Confidence.SURE: "A close match: a hook would offer it unasked.",
    Confidence.LIKELY: "A fair match: a search gives it, and a hook would stay silent.",
    Confidence.WEAK: "A weak match: a search marks it so, and a hook would stay silent.",
}

PAGE = 25
SNIPPET = 180
MOST_OPTIONS = 50
BUILT_IN_VIEWS = {
    "Active": {},
    "Mine": {"author": filters.ME},
    "House rules": {"pinned": "true"},
    "With warnings": {"warning": filters.ANY},
    "Most helpful": {"use": "helpful", "sort": "helpful"},
    "Never retrieved": {"use": "never"},
}


def page_of(
    short_ids: Sequence[str] | QuerySet[Memory, str],
    size: int,
    number: str | None,
    among: QuerySet[Memory],
    count: int | None = None,
) -> Page[Any]:
    """The ids are sorted and skipped alone, which is far quicker than whole rows."""
    paginator: Paginator[Any] = Paginator(short_ids, size)
    if count is not None:
        paginator.count = count
    page = paginator.get_page(number)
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


def chosen_in(query: Mapping[str, Any]) -> dict[str, str]:
    """The list's parameters that are set. It shows active memories unless told otherwise."""
    chosen = {name: value for name in PARAMETERS if (value := make_visible(query.get(name, "")).strip())}
    return {name: value for name, value in chosen.items() if (name, value) != ("status", Status.ACTIVE)}


def with_status(chosen: Mapping[str, str]) -> dict[str, str]:
    return {"status": Status.ACTIVE, **chosen}


def domains_token(actor: Actor) -> str:
    return token(*((domain.pk, domain.is_restricted) for domain in actor.domains.values()))


@requires(Role.VIEWER)
def memory_list(request: MemberRequest) -> HttpResponse:
    chosen, actor = chosen_in(request.GET), request.actor
    saved = list(visible_views(actor))
    current = next((view for view in saved if view.filters == chosen), None)
    context = {
        "chosen": chosen,
        "query": chosen.get("q", ""),
        "filters": urlencode(chosen),
        "chips": [
            (name, facets.LABELS[name], facets.label_of(name, value), _query_without(chosen, name))
            for name, value in chosen.items()
            if name in facets.LABELS
        ],
        "list_key": f"{request.path}?{_query_without(chosen, 'sort')}",
        "memories_url": reverse("memories", args=[actor.workspace.slug]),
        "orders": ORDERS,
        "order": ORDERS.get(chosen.get("sort", ""), "Best match" if "q" in chosen else "Newest"),
        "built_in": [(name, urlencode(one), one == chosen) for name, one in BUILT_IN_VIEWS.items()],
        "saved": saved,
        "current": current,
        "may_remove_view": current and may_remove(current, actor),
        "may_save_view": not current and chosen not in BUILT_IN_VIEWS.values(),
        "domains_seen": domains_token(actor),
    }
    try:
        context |= _results(chosen, request.GET.get("page"))
    except Invalid as refusal:
        context["problem"] = str(refusal)
    if request.htmx.target == "results":
        return render(request, "memories/_results.html", context | {"is_fragment": True})
    return render(request, "memories/list.html", context)


def _query_without(chosen: dict[str, str], name: str) -> str:
    return urlencode({other: value for other, value in chosen.items() if other != name})


def _results(chosen: dict[str, str], number: str | None) -> dict[str, Any]:
    as_of, query, order = timezone.now(), chosen.get("q", ""), chosen.get("sort", "")
    memories, has_more = filters.filtered(with_status(chosen)), False
    if query:
        found, has_more = filters.search(query, memories)
        memories = filters.strong(found)
    count, seen = bulk.size_and_token(memories)
    # Sorted any other way than by their fit, weak matches would bury the real ones.
    if query and order not in ORDERS:
        page: Page[Any] = Paginator(found, PAGE).get_page(number)
    else:
        short_ids = filters.in_order(memories, order).values_list("short_id", flat=True)
        page = page_of(short_ids, PAGE, number, Memory.objects.all(), count)
    matches = [row if isinstance(row, Match) else Match(row) for row in page]
    filters.count_use(match.memory for match in matches)
    words = set(terms(query))
    return {
        "page": page,
        "has_more": has_more,
        "matching": count,
        # What a form sends for all that match.
        "everything": urlencode(
            {"everything": 1, "filters": urlencode(chosen), "seen": seen, "as_of": as_of}
        ),
        "rows": [(match, excerpt(formatting.plain(match.memory.body), words, SNIPPET)) for match in matches],
    }


@requires(Role.VIEWER)
def filter_options(request: MemberRequest) -> HttpResponse:
    """The menu that adds a filter: first which one, and then its values among what the others leave."""
    chosen, name = chosen_in(request.GET), request.GET.get("field", "")
    typed = make_visible(request.GET.get("find", "")).strip()
    context: dict[str, Any] = {"asked": request.GET.get("find", ""), "field": name}
    if name not in facets.LABELS:
        names = [one for one in facets.LABELS if one != "domain" or len(request.actor.domains) > 1]
        fields = [(one, facets.LABELS[one], facets.ICONS[one]) for one in names]
        context["fields"] = [field for field in fields if field[1].casefold().startswith(typed.casefold())]
        return render(request, "memories/_filter_options.html", context)
    others = {other: value for other, value in with_status(chosen).items() if other != name}
    offered = [
        option
        for option in facets.options(name, filters.matching(others))
        if typed.casefold() in option.label.casefold()
    ]
    offered.sort(key=lambda option: option.label.casefold() != typed.casefold())
    if typed and name in facets.OPEN_ENDED and typed not in [option.value for option in offered]:
        offered.append(facets.Option(typed, f"“{typed}”"))
    context["options"] = [(one, urlencode(chosen | {name: one.value})) for one in offered[:MOST_OPTIONS]]
    return render(request, "memories/_filter_options.html", context | {"icon": facets.ICONS[name]})

"""The manual's pages, pictures and search. They are the same for everyone, and need no sign-in."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import Truncator
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from config.manual import pages
from config.manual.pages import Page, Section
from memories.search.terms import terms
from workspaces.auth.access import public

QUERY_LIMIT = 200
MOST_FOUND = 12
# A word in a heading counts as this many in the text.
HEADING = 4
EXCERPT_WORDS = 40


@dataclass(frozen=True)
class Entry:
    page: Page
    section: Section
    counts: Counter[str]


@public
@require_safe
def page(request: HttpRequest, name: str = "index") -> HttpResponse:
    if name not in pages.sources():
        raise Http404
    shown, navigation = pages.read(pages.sources()[name]), pages.navigation()
    order = [link for links in navigation.values() for link in links]
    following = dict(zip([url for _, url in order], order[1:], strict=False))
    context = {"page": shown, "navigation": navigation, "following": following.get(shown.url)}
    return render(request, "manual/page.html", context)


@public
@require_safe
@cache_control(max_age=3600)
def image(request: HttpRequest, name: str) -> FileResponse:
    if name not in pages.images():
        raise Http404
    return FileResponse(pages.images()[name].open("rb"))


@public
@require_safe
def search(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "")[:QUERY_LIMIT].strip()
    sought = set(terms(query))
    found = [(entry, _excerpt(entry.section.text, sought)) for entry in _best(sought)]
    return render(
        request, "manual/search.html", {"query": query, "found": found, "navigation": pages.navigation()}
    )


@cache
def _entries() -> list[Entry]:
    own = [
        pages.read(source)
        for source in pages.sources().values()
        if source not in (pages.INDEX, *pages.ELSEWHERE)
    ]
    return [
        Entry(one, section, Counter(terms(section.text) + terms(section.heading) * HEADING))
        for one in own
        for section in one.sections
        if section.text
    ]


def _best(sought: set[str]) -> list[Entry]:
    """BM25, roughly: rare words count most, and each repeat counts less than the last."""
    entries = _entries()
    having = Counter(term for entry in entries for term in sought & entry.counts.keys())
    rarity = {term: math.log(1 + len(entries) / count) for term, count in having.items()}
    usual_length = sum(entry.counts.total() for entry in entries) / len(entries)

    def score(entry: Entry) -> float:
        damping = 0.6 + 0.6 * entry.counts.total() / usual_length
        return sum(
            rare * entry.counts[term] / (entry.counts[term] + damping) for term, rare in rarity.items()
        )

    return sorted(filter(score, entries), key=score, reverse=True)[:MOST_FOUND]


def _excerpt(text: str, sought: set[str]) -> str:
    """From the sentence that has most of the words."""
    sentences = re.split(r"(?<=[.?])\s+", text)
    best = max(range(len(sentences)), key=lambda at: len(sought.intersection(terms(sentences[at]))))
    return Truncator(" ".join(sentences[best:])).words(EXCERPT_WORDS)

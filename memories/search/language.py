"""Whether a workspace would be better served by multilingual search."""

import re
from typing import Any

from django.db.models.functions import Left

from memories.embeddings.settings import chosen
from memories.models import ASKED, Memory, Search, Status
from memories.search.terms import STOP_WORDS
from workspaces.tenancy import scope

LOOKED_AT, ENOUGH, OPENING = 100, 5, 400
CODE = re.compile(r"```.*?(?:```|$)|`[^`]*`|\S*[/_.]\w\S*", re.DOTALL)
# The commonest words of German, Spanish, French, Portuguese, Italian, Dutch, Polish, Turkish and Swedish that
# are not also English.
FOREIGN = frozenset(
    """
    der das und nicht ist mit den von ein eine wird werden beim für auf wenn warum wie el la los las que por
    con para una del se es como cuando le les des est pas une dans pour sur avec du et não uma com em os il di
    che non per della het een niet van voor zijn nie się na jest dla bir ve için bu ile och att är inte för på
    """.split()  # noqa: SIM905
)


def is_mostly_foreign() -> bool:
    """By its latest memories, or its latest searches. Another model that the operator chose may cope."""
    if not chosen().is_default:
        return False
    memories = Memory.objects.filter(status=Status.ACTIVE).order_by("-created_at")
    samples: list[Any] = [memories.values_list(Left("body", OPENING), flat=True)]
    # Searches belong to no domain, so only an admin's view may rest on them.
    if scope.current().may["admin"]:
        searches = Search.objects.filter(occasion__in=ASKED).exclude(query="").order_by("-created_at")
        samples.append(searches.values_list(Left("query", OPENING), flat=True))
    for texts in samples:
        leanings = [_leaning(text) for text in texts[:LOOKED_AT]]
        if (foreign := sum(one > 0 for one in leanings)) >= ENOUGH and foreign > sum(
            one < 0 for one in leanings
        ):
            return True
    return False


def _leaning(text: str) -> int:
    """Above 0 for another language, below for English, and 0 for what has no telling word."""
    words = re.findall(r"[^\W\d_]+", CODE.sub(" ", text).lower())
    other_scripts = sum(max(word) > "ɏ" for word in words)
    return other_scripts + sum((word in FOREIGN) - (word in STOP_WORDS) for word in words)

"""Which raw rows count as what. Tallies and the rows behind a figure both start from here."""

from datetime import timedelta
from enum import IntFlag
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from memories.insights.periods import Span
from memories.models import Concern, Event, Reaction

DECIDING = [
    Event.Action[name]
    for name in [
        "APPROVED",
        "DECLINED",
        "KEPT",
        "VERIFIED",
        "CORRECTED",
        "REVISED",
        "SUPERSEDED",
        "MERGED",
        "RETIRED",
    ]
]
# An act and the closing of what it settles are written in one transaction, in either order.
SAME_ACT = timedelta(seconds=10)
# The repository in which a reaction was given.
PLACE = Coalesce(NullIf("search__repo", Value("")), "memory__repo", output_field=TextField())


class Reach(IntFlag):
    """What a memory crossed on its way to helping."""

    PERSON = 1
    REPO = 2
    TOOL = 4


def _differs(here: str, there: str) -> Q:
    """What is not known on either side is no difference."""
    return Q(**{f"{here}__gt": "", f"{there}__gt": ""}) & ~Q(**{here: F(there)})


CROSSINGS = {
    Reach.PERSON: ~Q(author_id=F("memory__author_id")),
    Reach.REPO: _differs("search__repo", "memory__repo"),
    Reach.TOOL: _differs("client", "memory__client") | _differs("agent_model", "memory__agent_model"),
}


def lessons(span: Span) -> QuerySet[Any]:
    """From the audit trail, which erasing leaves whole."""
    return Event.objects.filter(span.holds(), action=Event.Action.LEARNED)


def reactions(span: Span) -> QuerySet[Any]:
    """Without the copies that a merge makes."""
    return Reaction.objects.filter(span.holds(), carried_from=None)


def decisions(span: Span) -> QuerySet[Any]:
    """Concerns that someone settled, as against those that lapsed."""
    acts = Event.objects.filter(
        Q(memory=OuterRef("memory")) | Q(memory=OuterRef("other")),
        action__in=DECIDING,
        created_at__range=(OuterRef("closed_at") - SAME_ACT, OuterRef("closed_at") + SAME_ACT),
    )
    return Concern.objects.filter(span.holds("closed_at"), Exists(acts), is_mirror=False)

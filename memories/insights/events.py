"""Which raw rows count as what. Tallies and the rows behind a figure both start from here."""

from datetime import timedelta
from enum import IntFlag
from typing import Any

from django.db.models import (
    DurationField,
    ExpressionWrapper,
    F,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
    Value,
)
from django.db.models.functions import Abs, Coalesce, Extract, NullIf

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
DISTANCE = Abs(Extract(ExpressionWrapper(F("created_at") - OuterRef("closed_at"), DurationField()), "epoch"))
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
    return Event.objects.filter(span.holds(), action=Event.Action.LEARNED, is_import=False)


def reactions(span: Span) -> QuerySet[Any]:
    """Without the copies that a merge makes."""
    return Reaction.objects.filter(span.holds(), carried_from=None)


def decisions(span: Span) -> QuerySet[Any]:
    """Concerns that someone settled, as against those that lapsed. One act is one decision, by the oldest."""
    acts = Event.objects.filter(
        Q(memory=OuterRef("memory")) | Q(memory=OuterRef("other")),
        action__in=DECIDING,
        is_import=False,
        created_at__range=(OuterRef("closed_at") - SAME_ACT, OuterRef("closed_at") + SAME_ACT),
    )
    closed = Concern.objects.filter(span.holds("closed_at"), is_mirror=False)
    settled = closed.annotate(
        act=Subquery(acts.annotate(distance=DISTANCE).order_by("distance").values("pk")[:1])
    )
    oldest = dict(settled.order_by("-raised_at", "pk").values_list("act", "pk"))
    return closed.filter(pk__in=[pk for act, pk in oldest.items() if act])

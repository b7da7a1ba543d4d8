"""Which raw rows count as what. Tallies and the rows behind a figure both start from here."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import IntFlag
from functools import cache
from typing import Any, NamedTuple

from django.db.models import (
    Case,
    DurationField,
    ExpressionWrapper,
    F,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Abs, Cast, Coalesce, Extract, NullIf

from memories.insights.models import Measure
from memories.insights.selection import Span, quarter_of
from memories.models import ASKED, Event, Hit, Reaction, Search, Verdict
from memories.review.models import UNQUEUED, Concern
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

DECISION_ACTIONS = [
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

# The value of a search that was answered, and of a hit that carried a warning.
YES = 1
# A search's value has its latency above that bit.
MILLISECOND = 2
VERDICTS = {Verdict.HELPED: 1, Verdict.IRRELEVANT: 2, Verdict.OUTDATED: 4, Verdict.WRONG: 8}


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


def learned(span: Span) -> QuerySet[Any]:
    """From the audit trail, which erasing leaves whole."""
    return Event.objects.filter(span.holds(), action=Event.Action.LEARNED, is_import=False)


def reactions(span: Span) -> QuerySet[Any]:
    """Without the copies that a merge makes."""
    return Reaction.objects.filter(span.holds(), carried_from=None)


def decisions(span: Span) -> QuerySet[Any]:
    """Concerns that someone settled, as against those that lapsed. One act is one decision, by the oldest."""
    acts = Event.objects.filter(
        Q(memory=OuterRef("memory")) | Q(memory=OuterRef("other")),
        action__in=DECISION_ACTIONS,
        is_import=False,
        created_at__range=(OuterRef("closed_at") - SAME_ACT, OuterRef("closed_at") + SAME_ACT),
    )
    closed = Concern.objects.filter(span.holds("closed_at"), is_mirror=False).exclude(reason__in=UNQUEUED)
    settled = closed.annotate(
        act=Subquery(acts.annotate(distance=DISTANCE).order_by("distance").values("pk")[:1])
    )
    oldest = dict(settled.order_by("-raised_at", "pk").values_list("act", "pk"))
    return closed.filter(pk__in=[pk for act, pk in oldest.items() if act])


# From raw rows to counts. The worker stores these, and a reader makes them for the last few minutes.


class Origin(NamedTuple):
    """A `Source` as a key. Ids are text, which is many times quicker to read and to hash than a UUID."""

    # In order, with blanks between them.
    domains: str
    repo: str
    client: str
    author: str
    key: str


class Fact(NamedTuple):
    measure: Measure
    moment: datetime
    origin: Origin
    value: int = 0
    amount: int = 1


# For each measure, from a quarter, an origin and a value to an amount.
Counts = dict[Measure, Counter[tuple[int, Origin, int]]]


def count(span: Span) -> Counts:
    """Across all domains, so that a reader's last minutes are counted just as the worker will count them."""
    counts: Counts = defaultdict(Counter)
    with scope.enter(Actor.system(scope.current().workspace)):
        for facts in (_searches, _memories, _reactions, _decisions):
            for measure, moment, origin, value, amount in facts(span):
                counts[measure][quarter_of(moment), origin, value] += amount
    return counts


def as_text(field: str) -> Coalesce:
    return Coalesce(Cast(field, TextField()), Value(""), output_field=TextField())


def _signed(via: str = "") -> tuple[Any, ...]:
    return f"{via}client", as_text(f"{via}author_id"), as_text(f"{via}key_id")


def _searches(span: Span) -> Iterator[Fact]:
    searches = Search.objects.filter(span.holds())
    fields = ("created_at", "occasion", "is_answered", "tokens", "milliseconds", "repo")
    # Searches first: one that commits between the two queries must not be seen without its hits.
    rows = list(searches.values_list(as_text("pk"), *fields, *_signed()))
    hits, guards = _hits(span), cache(_guards)
    for pk, moment, occasion, is_answered, tokens, milliseconds, repo, *signed in rows:
        origin = Origin(_joined(*guards(repo), *(domain for domain, _ in hits[pk])), repo, *signed)
        if occasion in ASKED:
            yield Fact(Measure.SEARCHES, moment, origin, MILLISECOND * milliseconds + YES * is_answered)
        else:
            yield Fact(Measure.UNASKED, moment, origin, YES * is_answered)
        if tokens:
            yield Fact(Measure.TOKENS, moment, origin, amount=tokens)
        for domain, had_warning in hits[pk]:
            own = Origin(_joined(domain, *guards(repo)), repo, *signed)
            yield Fact(Measure.HITS, moment, own, YES * had_warning)


def _hits(span: Span) -> dict[str, list[tuple[str, bool]]]:
    hits = defaultdict(list)
    served = Hit.objects.filter(search__in=Search.objects.filter(span.holds()))
    for search, domain, warned in served.values_list(as_text("search"), as_text("domain_id"), "had_warning"):
        hits[search].append((domain, warned))
    return hits


def _guards(repo: str) -> list[str]:
    """The restricted domains that claim a repository. Even its name is theirs."""
    domains = scope.current().domains.values()
    return [str(one.pk) for one in domains if repo and one.is_restricted and one.claim_on(repo) >= 0]


def _joined(*domains: str) -> str:
    return " ".join(sorted(set(domains)))


def _memories(span: Span) -> Iterator[Fact]:
    origin = (as_text("domain_id"), as_text("memory__repo"), *_signed())
    for moment, *rest in learned(span).values_list("created_at", *origin):
        yield Fact(Measure.LEARNED, moment, Origin(*rest))


def _reactions(span: Span) -> Iterator[Fact]:
    person, repo, tool = (Case(When(test, then=int(one)), default=0) for one, test in CROSSINGS.items())
    source: tuple[Any, ...] = (as_text("domain_id"), PLACE, "memory__repo", *_signed())
    rows = reactions(span).values_list("created_at", "verdict", person + repo + tool, *source)
    guards = cache(_guards)
    for moment, verdict, reach, domain, place, written_for, *signed in rows:
        origin = Origin(domain if place == written_for else _joined(domain, *guards(place)), place, *signed)
        yield Fact(Measure.REACTIONS, moment, origin, VERDICTS[verdict])
        if verdict == Verdict.HELPED:
            yield Fact(Measure.HELPED, moment, origin, reach)


def _decisions(span: Span) -> Iterator[Fact]:
    origin: tuple[Any, ...] = (as_text("domain_id"), "memory__repo", *_signed("memory__"))
    for raised_at, closed_at, *rest in decisions(span).values_list("raised_at", "closed_at", *origin):
        waited = max(int((closed_at - raised_at).total_seconds()), 0)
        yield Fact(Measure.DECISIONS, closed_at, Origin(*rest), waited)

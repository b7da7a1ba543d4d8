"""From raw rows to counts. The worker stores these, and a reader makes them for the last few minutes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Case, TextField, Value, When
from django.db.models.functions import Cast, Coalesce

from memories.insights import events
from memories.insights.models import Measure
from memories.insights.periods import Span, quarter_of
from memories.models import Hit, Search, Verdict
from memories.models.usage import ASKED
from workspaces import scope
from workspaces.actors import Actor

# The value of a search that was answered, and of a hit that carried a warning.
YES = 1
# A search's value has its latency above that bit.
MILLISECOND = 2
VERDICTS = {Verdict.HELPED: 1, Verdict.IRRELEVANT: 2, Verdict.OUTDATED: 4, Verdict.WRONG: 8}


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
        for facts in (_searches, _lessons, _reactions, _decisions):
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


def _lessons(span: Span) -> Iterator[Fact]:
    origin = (as_text("domain_id"), as_text("memory__repo"), *_signed())
    for moment, *rest in events.lessons(span).values_list("created_at", *origin):
        yield Fact(Measure.LEARNED, moment, Origin(*rest))


def _reactions(span: Span) -> Iterator[Fact]:
    person, repo, tool = (
        Case(When(test, then=int(one)), default=0) for one, test in events.CROSSINGS.items()
    )
    fields: tuple[Any, ...] = (
        "created_at",
        "verdict",
        person + repo + tool,
        as_text("domain_id"),
        events.PLACE,
        "memory__repo",
    )
    rows = events.reactions(span).values_list(*fields, *_signed())
    guards = cache(_guards)
    for moment, verdict, reach, domain, place, written_for, *signed in rows:
        origin = Origin(domain if place == written_for else _joined(domain, *guards(place)), place, *signed)
        yield Fact(Measure.REACTIONS, moment, origin, VERDICTS[verdict])
        if verdict == Verdict.HELPED:
            yield Fact(Measure.HELPED, moment, origin, reach)


def _decisions(span: Span) -> Iterator[Fact]:
    origin: tuple[Any, ...] = (as_text("domain_id"), "memory__repo", *_signed("memory__"))
    for raised_at, closed_at, *rest in events.decisions(span).values_list("raised_at", "closed_at", *origin):
        waited = max(int((closed_at - raised_at).total_seconds()), 0)
        yield Fact(Measure.DECISIONS, closed_at, Origin(*rest), waited)

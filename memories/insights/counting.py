"""From raw rows to counts. The worker stores these, and a reader makes them for the last few minutes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple
from uuid import UUID

from django.db.models import Case, F, When

from memories.insights import events
from memories.insights.models import Measure
from memories.insights.periods import Span, quarter_of
from memories.models import Hit, Search, Verdict
from workspaces import scope
from workspaces.actors import Actor

# The value of a search that was answered, and of a hit that carried a warning.
YES = 1
VERDICTS = {Verdict.HELPED: 1, Verdict.IRRELEVANT: 2, Verdict.OUTDATED: 4, Verdict.WRONG: 8}
SIGNED = ("client", "author_id", "key_id")


class Origin(NamedTuple):
    """A `Source`, in a form that can be a key."""

    domains: tuple[UUID, ...]
    repo: str
    client: str
    author_id: UUID | None
    key_id: UUID | None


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


def _searches(span: Span) -> Iterator[Fact]:
    searches = Search.objects.filter(span.holds())
    fields = ("pk", "created_at", "occasion", "is_answered", "tokens", "milliseconds", "repo", *SIGNED)
    # Searches first: one that commits between the two queries must not be seen without its hits.
    rows = list(searches.values_list(*fields))
    hits = defaultdict(list)
    served = Hit.objects.filter(search__in=searches).values_list("search", "domain_id", "had_warning")
    for search, domain, had_warning in served:
        hits[search].append((domain, had_warning))
    guards = cache(_guards)
    for pk, moment, occasion, is_answered, tokens, milliseconds, repo, *signed in rows:
        domains = guards(repo).union(domain for domain, _ in hits[pk])
        origin = Origin(tuple(sorted(domains)), repo, *signed)
        was_asked = occasion in events.ASKED
        yield Fact(Measure.SEARCHES if was_asked else Measure.UNASKED, moment, origin, YES * is_answered)
        yield Fact(Measure.TOKENS, moment, origin, amount=tokens)
        if was_asked:
            yield Fact(Measure.LATENCY, moment, origin, milliseconds)
        for domain, had_warning in hits[pk]:
            own = tuple(sorted(guards(repo) | {domain}))
            yield Fact(Measure.HITS, moment, Origin(own, repo, *signed), YES * had_warning)


def _guards(repo: str) -> frozenset[UUID]:
    """The restricted domains that claim a repository. Even its name is theirs."""
    domains = scope.current().domains.values()
    return frozenset(one.pk for one in domains if repo and one.is_restricted and one.claim_on(repo) >= 0)


def _lessons(span: Span) -> Iterator[Fact]:
    rows = events.lessons(span).values_list("created_at", "domain_id", "memory__repo", *SIGNED)
    for moment, domain, repo, *signed in rows:
        yield Fact(Measure.LEARNED, moment, Origin((domain,), repo or "", *signed))


def _reactions(span: Span) -> Iterator[Fact]:
    person, repo, tool = (
        Case(When(test, then=int(flag)), default=0) for flag, test in events.CROSSINGS.items()
    )
    rows = events.reactions(span).annotate(reach=person + repo + tool, there=F("place"))
    guards = cache(_guards)
    for moment, verdict, reach, domain, there, written_for, *signed in rows.values_list(
        "created_at", "verdict", "reach", "domain_id", "there", "memory__repo", *SIGNED
    ):
        domains = {domain} if there == written_for else {domain, *guards(there)}
        origin = Origin(tuple(sorted(domains)), there, *signed)
        yield Fact(Measure.REACTIONS, moment, origin, VERDICTS[verdict])
        if verdict == Verdict.HELPED:
            yield Fact(Measure.HELPED, moment, origin, reach)


def _decisions(span: Span) -> Iterator[Fact]:
    of_the_memory = (f"memory__{field}" for field in ("repo", *SIGNED))
    rows = events.decisions(span).values_list("raised_at", "closed_at", "domain_id", *of_the_memory)
    for raised_at, closed_at, domain, *rest in rows:
        waited = max(int((closed_at - raised_at).total_seconds()), 0)
        yield Fact(Measure.DECISIONS, closed_at, Origin((domain,), *rest), waited)

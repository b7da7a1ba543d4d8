"""All that figures are read from, and the raw rows behind each."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Count, Exists, F, FloatField, Func, OuterRef, Q, QuerySet, Window
from django.db.models.functions import Coalesce, DenseRank
from django.utils import timezone

from memories.insights import counts
from memories.insights.counts import CROSSINGS, Reach
from memories.insights.gaps import Gaps
from memories.insights.retention import kept_since
from memories.insights.selection import Selection, Span
from memories.insights.tallies import Tallies
from memories.models import ASKED, TRUSTED, Hit, Memory, Search, Standing, Status, Verdict
from memories.review.models import DISPUTES, UNQUEUED, Concern
from workspaces.models import Domain

BANDS = 10

Rows = QuerySet[Any]

WAS_ASKED = Q(occasion__in=ASKED)
HELPED = Q(verdict=Verdict.HELPED)


class Seconds(Func):
    template = "date_part('epoch', %(expressions)s)"
    output_field = FloatField()


def queued(selection: Selection, since: datetime) -> QuerySet[Concern]:
    """The concerns that were open at any time since then."""
    was_open = Q(closed_at=None) | Q(closed_at__gte=since)
    concerns = Concern.objects.filter(was_open, selection.narrowing(via="memory__"), is_mirror=False)
    return concerns.exclude(reason__in=UNQUEUED)


class Backlog:
    def __init__(self, selection: Selection) -> None:
        concerns = queued(selection, selection.period.before.start)
        rows = concerns.order_by().values_list(
            Window(DenseRank(), order_by="memory_id"),
            Seconds("raised_at"),
            Coalesce(Seconds("closed_at"), np.inf),
        )
        self._memories, self._raised, self._closed = np.array(list(rows), dtype=float).reshape(-1, 3).T

    def size(self, span: Span) -> int:
        return len(np.unique(self._memories[self._open_at(_end(span))]))

    def age(self, span: Span) -> int | None:
        """How many seconds the oldest item had waited."""
        moment = _end(span)
        raised = self._raised[self._open_at(moment)]
        return int(moment - raised.min()) if len(raised) else None

    def _open_at(self, moment: float) -> np.ndarray:
        return (self._raised <= moment) & (moment < self._closed)


def _end(span: Span) -> float:
    return min(span.end, timezone.now()).timestamp()


@dataclass(frozen=True)
class Library:
    memories: int
    verified: int
    # How many have a trust from 0 up to 0.1, from there up to 0.2, and so on.
    spread: list[int]


def active(selection: Selection) -> QuerySet[Memory]:
    return Memory.objects.filter(selection.narrowing(), status=Status.ACTIVE)


def survey(selection: Selection) -> Library:
    above = {f"from_{band}": Count("trust", filter=Q(trust__gte=band / BANDS)) for band in range(BANDS)}
    counted = active(selection).aggregate(verified=Count("verified_at"), **above)
    at_least = [*(counted[name] for name in above), 0]
    spread = [at_least[band] - at_least[band + 1] for band in range(BANDS)]
    return Library(at_least[0], counted["verified"], spread)


def standings(selection: Selection) -> dict[Standing, int]:
    """`Memory.standing`, for the database."""
    disputes = Concern.objects.filter(memory=OuterRef("pk"), closed_at=None, reason__in=DISPUTES)
    counted = (
        active(selection)
        .filter(~Exists(disputes))
        .aggregate(
            verified=Count("verified_at"),
            trusted=Count("trust", filter=Q(verified_at=None, trust__gte=TRUSTED)),
            new=Count("trust", filter=Q(verified_at=None, trust__lt=TRUSTED)),
        )
    )
    counted["disputed"] = active(selection).filter(Exists(disputes)).count()
    return {standing: counted[standing] for standing in Standing}


class Report:
    """Each part is fetched when a figure first needs it."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.period = selection.period
        self.gaps = Gaps(selection)

    @cached_property
    def tallies(self) -> Tallies:
        return Tallies(self.selection)

    @cached_property
    def backlog(self) -> Backlog:
        return Backlog(self.selection)

    @cached_property
    def library(self) -> Library:
        return survey(self.selection)

    def predates_workspace(self, span: Span) -> bool:
        return span.end <= self.selection.actor.workspace.created_at

    @property
    def is_comparable(self) -> bool:
        """Set against a period in which the workspace was only made, anything would look like growth."""
        return self.selection.actor.workspace.created_at <= self.period.before.start


def searches(report: Report) -> Rows:
    selection = report.selection
    # The usual manager leaves out the very hits that keep a search from this reader.
    hits = Hit._base_manager.filter(search=OuterRef("pk"))
    rows = Search.objects.filter(_kept(report).holds(), selection.narrowing(domain=None))
    if selection.hidden:
        rows = rows.filter(~Exists(hits.filter(domain_id__in=selection.hidden)))
        rows = rows.exclude(repo__in=_claimed(report, *selection.hidden.values()))
    if domain := selection.domain:
        rows = rows.filter(Q(Exists(hits.filter(domain_id=domain.pk))) | Q(repo__in=_claimed(report, domain)))
    if withholds_unanswered(report):
        rows = rows.filter(Q(is_answered=True) | Q(author_id=selection.actor.id))
    return rows.order_by("-created_at", "pk")


def withholds_unanswered(report: Report) -> bool:
    """Beside the gaps, the unanswered searches of one person or client would tell whose those are."""
    return bool(report.selection.member or report.selection.client)


def hits(report: Report) -> Rows:
    selection = report.selection
    rows = Hit.objects.filter(
        _kept(report).holds("search__created_at"), selection.narrowing(via="search__", domain=None)
    )
    if domain := selection.domain:
        rows = rows.filter(Q(domain_id=domain.pk) | Q(search__repo__in=_claimed(report, domain)))
    # Said again for the search, whose index by age starts with it.
    rows = rows.filter(search__workspace_id=selection.actor.workspace.pk)
    rows = rows.exclude(search__repo__in=_claimed(report, *selection.hidden.values()))
    if withholds_unanswered(report):
        rows = rows.filter(Q(search__is_answered=True) | Q(search__author_id=selection.actor.id))
    return rows.select_related("search").prefetch_related("memory").order_by("-search__created_at", "pk")


def learned_rows(report: Report) -> Rows:
    rows = counts.learned(report.period.span).filter(report.selection.narrowing(repo="memory__repo"))
    return rows.select_related("memory").order_by("-created_at", "pk")


def reactions(report: Report) -> Rows:
    rows = selected_reactions(report).annotate(used_in=counts.PLACE)
    return rows.select_related("memory").order_by("-created_at", "pk")


def selected_reactions(report: Report) -> Rows:
    """Each belongs to its memory's domain, and to a restricted one that claims where it was given."""
    selection, domain = report.selection, report.selection.domain
    rows = counts.reactions(report.period.span)
    guarded = _claimed(report, *selection.hidden.values())
    chosen = _claimed(report, domain) if domain else set()
    if not (selection.repo or guarded or chosen):
        # Spares the join with the searches.
        return rows.filter(selection.narrowing())
    is_away = ~Q(place=F("memory__repo"))
    rows = rows.alias(place=counts.PLACE).filter(selection.narrowing(repo="place", domain=None))
    if domain:
        rows = rows.filter(Q(domain_id=domain.pk) | (Q(place__in=chosen) & is_away))
    return rows.exclude(Q(place__in=guarded) & is_away)


def decisions(report: Report) -> Rows:
    rows = counts.decisions(report.period.span).filter(report.selection.narrowing(via="memory__"))
    return rows.select_related("memory").order_by("-closed_at", "pk")


def queue(report: Report) -> Rows:
    """A row for each memory, by its oldest concern. The oldest first."""
    end = report.period.span.end
    rows = queued(report.selection, end).filter(raised_at__lt=end)
    oldest = rows.order_by("memory_id", "raised_at", "pk").distinct("memory_id")
    return rows.filter(pk__in=oldest.values("pk")).select_related("memory").order_by("raised_at", "pk")


def memories(report: Report) -> Rows:
    return active(report.selection).order_by("-created_at", "pk")


def _kept(report: Report) -> Span:
    return Span(max(report.period.span.start, kept_since()), report.period.span.end)


def _claimed(report: Report, *domains: Domain) -> set[str]:
    restricted = [domain for domain in domains if domain.is_restricted and domain.repo_patterns]
    repos = filter(None, report.tallies.columns["repo"].values if restricted else [])
    return {repo for repo in repos if any(domain.claim_on(repo) >= 0 for domain in restricted)}


BEHIND: dict[str, tuple[Callable[[Report], Rows], Q]] = {
    "searches": (searches, WAS_ASKED),
    "answered": (searches, WAS_ASKED & Q(is_answered=True)),
    "answered_share": (searches, WAS_ASKED & Q(is_answered=True)),
    "unanswered": (searches, WAS_ASKED & Q(is_answered=False)),
    "offered": (searches, ~WAS_ASKED & Q(is_answered=True)),
    "tokens": (searches, Q(tokens__gt=0)),
    "latency_p50_ms": (searches, WAS_ASKED),
    "latency_p95_ms": (searches, WAS_ASKED),
    "hits": (hits, Q()),
    "warned_share": (hits, Q(had_warning=True)),
    "learned": (learned_rows, Q()),
    "reactions": (reactions, Q()),
    "helped": (reactions, HELPED),
    "helped_others": (reactions, HELPED & CROSSINGS[Reach.PERSON]),
    "helped_other_repo": (reactions, HELPED & CROSSINGS[Reach.REPO]),
    "helped_other_tool": (reactions, HELPED & CROSSINGS[Reach.TOOL]),
    "memories": (memories, Q()),
    "verified_share": (memories, Q(verified_at__isnull=False)),
    "queue_size": (queue, Q()),
    "queue_age_seconds": (queue, Q()),
    "decisions": (decisions, Q()),
    "decision_seconds": (decisions, Q()),
}


def behind(figure: str, report: Report) -> Rows:
    rows, condition = BEHIND[figure]
    return rows(report).filter(condition)


def most_helpful(report: Report, most: int) -> list[tuple[Memory, int]]:
    times = dict(_help_to_others(report, "memory", most))
    memories = Memory.objects.in_bulk(times)
    return [(memories[pk], count) for pk, count in times.items() if pk in memories]


def most_helpful_authors(report: Report, most: int) -> list[tuple[str, int]]:
    """A ranking of people, so only for a workspace that wants figures by member."""
    if not report.selection.actor.workspace.measures_members:
        return []
    return _help_to_others(report, "memory__author_name", most)


def _help_to_others(report: Report, field: str, most: int) -> list[tuple[Any, int]]:
    helped = selected_reactions(report).filter(HELPED, CROSSINGS[Reach.PERSON], is_withdrawn=False)
    return list(helped.values_list(field).annotate(times=Count("*")).order_by("-times", field)[:most])

"""The raw rows behind each figure, newest first."""

from collections.abc import Callable
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from memories.insights import events, library
from memories.insights.backlog import queued
from memories.insights.events import CROSSINGS, Reach
from memories.insights.periods import Span
from memories.insights.report import Report
from memories.insights.retention import kept_since
from memories.models import Hit, Search, Verdict
from memories.models.usage import ASKED
from workspaces.models import Domain

Rows = QuerySet[Any]

WAS_ASKED = Q(occasion__in=ASKED)
HELPED = Q(verdict=Verdict.HELPED)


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


def lessons(report: Report) -> Rows:
    rows = events.lessons(report.period.span).filter(report.selection.narrowing(repo="memory__repo"))
    return rows.select_related("memory").order_by("-created_at", "pk")


def reactions(report: Report) -> Rows:
    rows = selected_reactions(report).annotate(used_in=events.PLACE)
    return rows.select_related("memory").order_by("-created_at", "pk")


def selected_reactions(report: Report) -> Rows:
    """Each belongs to its memory's domain, and to a restricted one that claims where it was given."""
    selection, domain = report.selection, report.selection.domain
    rows = events.reactions(report.period.span)
    guarded = _claimed(report, *selection.hidden.values())
    chosen = _claimed(report, domain) if domain else set()
    if not (selection.repo or guarded or chosen):
        # Spares the join with the searches.
        return rows.filter(selection.narrowing())
    is_away = ~Q(place=F("memory__repo"))
    rows = rows.alias(place=events.PLACE).filter(selection.narrowing(repo="place", domain=None))
    if domain:
        rows = rows.filter(Q(domain_id=domain.pk) | (Q(place__in=chosen) & is_away))
    return rows.exclude(Q(place__in=guarded) & is_away)


def decisions(report: Report) -> Rows:
    rows = events.decisions(report.period.span).filter(report.selection.narrowing(via="memory__"))
    return rows.select_related("memory").order_by("-closed_at", "pk")


def queue(report: Report) -> Rows:
    """A row for each memory, by its oldest concern. The oldest first."""
    end = report.period.span.end
    rows = queued(report.selection, end).filter(raised_at__lt=end)
    oldest = rows.order_by("memory_id", "raised_at", "pk").distinct("memory_id")
    return rows.filter(pk__in=oldest.values("pk")).select_related("memory").order_by("raised_at", "pk")


def memories(report: Report) -> Rows:
    return library.active(report.selection).order_by("-created_at", "pk")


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
    "learned": (lessons, Q()),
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

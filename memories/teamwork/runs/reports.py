"""Named read-only reports for admins. None tells what anybody asked."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from memories.models import ASKED, OFFERED, Event, Hit, Reaction, Search, Verdict
from memories.review import queue
from memories.review.models import with_concerns
from memories.teamwork.models import LIVE_FOR
from memories.teamwork.runs import actions
from memories.validation.reader import Reader
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.tenancy.actors import Actor

DAYS = 7
MOST_ROWS = 100
Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Report:
    name: str
    fields: tuple[str, ...]
    rows: Rows
    # How many rows there are, of which only the first are given.
    total: int


def report(arguments: Any, *, actor: Actor) -> Report:
    actor.require(Role.ADMIN)
    reader = Reader(arguments)
    name = reader.choice("name", list(REPORTS), required=True)
    kept = actor.workspace.retention_days
    days = reader.count("days") or min(DAYS, kept)
    if days > kept:
        raise Invalid(f"days is at most {kept}, for which this workspace keeps its records.", field="days")
    return REPORTS[name](timezone.now() - timedelta(days=days), actor)


def _live_runs(since: datetime, actor: Actor) -> Report:
    live = actions.in_sight(actor).filter(ended_at=None, seen_at__gt=timezone.now() - LIVE_FOR)
    latest = live.order_by("-seen_at").values_list(
        "owner_name", "client", "model", "repo", "branch", "started_at", "seen_at"
    )
    rows: Rows = [(*about, _minutes(start), _minutes(seen)) for *about, start, seen in latest[:MOST_ROWS]]
    fields = ("who", "client", "model", "repo", "branch", "minutes", "idle_minutes")
    return Report("live_runs", fields, rows, live.count())


def _usage(since: datetime, actor: Actor) -> Report:
    """By client. `offers` are the prompts and failures on which a hook gave something."""
    is_asked = Q(occasion__in=ASKED)
    is_offer = Q(occasion__in=OFFERED, found__gt=0)
    counts = (
        actions.in_sight(actor).filter(started_at__gte=since).values("client").annotate(runs=Count("pk")),
        _searches_in_sight(since, actor)
        .values("client")
        .annotate(
            searches=Count("pk", is_asked),
            answered=Count("pk", is_asked & Q(is_answered=True)),
            offers=Count("pk", is_offer),
            tokens_served=Sum("tokens"),
        ),
        Event.objects.filter(created_at__gte=since, action=Event.Action.LEARNED)
        .values("client")
        .annotate(learned=Count("pk")),
        Reaction.objects.filter(created_at__gte=since, carried_from=None)
        .values("client")
        .annotate(reactions=Count("pk"), helped=Count("pk", Q(verdict=Verdict.HELPED))),
    )
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for counted in (dict[str, Any](row) for rows in counts for row in rows):
        totals[counted.pop("client") or "browser"].update(counted)
    figures = ("runs", "searches", "answered", "offers", "tokens_served", "learned", "reactions", "helped")
    rows: Rows = [(client, *(totals[client][name] for name in figures)) for client in sorted(totals)]
    return Report("usage", ("client", *figures), rows[:MOST_ROWS], len(rows))


def _searches_in_sight(since: datetime, actor: Actor) -> QuerySet[Search]:
    """Without those that a hidden domain answered, or that came from one of its repositories."""
    searches = Search.objects.filter(created_at__gte=since)
    unread = actor.workspace.domains.exclude(pk__in=actor.domains)
    hidden = list(unread if actor.key and actor.key.is_narrowed else unread.filter(is_restricted=True))
    if not hidden:
        return searches
    repos = searches.exclude(repo="").values_list("repo", flat=True).distinct()
    claimed = [repo for repo in repos if any(one.is_restricted and one.claim_on(repo) >= 0 for one in hidden)]
    # The usual manager leaves out the very hits that hide a search.
    hits = Hit._base_manager.filter(search=OuterRef("pk"), domain_id__in=[one.pk for one in hidden])
    return searches.filter(~Exists(hits)).exclude(repo__in=claimed)


def _queue(since: datetime, actor: Actor) -> Report:
    waiting: Any = with_concerns(queue.items(queue.View.ALL, actor=actor))[:MOST_ROWS]
    rows: Rows = [
        (
            one.short_id,
            " ".join(dict.fromkeys(concern.reason for concern in one.queued_concerns)),
            (timezone.now() - one.since).days,
            one.served,
            one.title,
        )
        for one in waiting
    ]
    fields = ("id", "reasons", "days_waiting", "served", "title")
    return Report("queue", fields, rows, queue.count(queue.View.ALL, actor=actor))


def _minutes(moment: datetime) -> int:
    return int((timezone.now() - moment).total_seconds() // 60)


REPORTS: dict[str, Callable[[datetime, Actor], Report]] = {
    "live_runs": _live_runs,
    "usage": _usage,
    "queue": _queue,
}

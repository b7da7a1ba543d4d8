"""The first page."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db.models import Count, Exists, OuterRef, Q
from django.db.models.functions import TruncDate
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from memories import tasks
from memories.models import Hit, Memory, Reaction, Search, Status, Verdict, with_concerns
from memories.review import queue
from memories.search.encoder import get_encoder
from workspaces.access import MemberRequest, requires
from workspaces.models import Role

DAYS = 14
SHOWN = 5


@dataclass(frozen=True)
class Day:
    date: date
    searches: int = 0
    answered: int = 0


@requires(Role.VIEWER)
def overview(request: MemberRequest) -> HttpResponse:
    actor = request.actor
    if request.htmx.target == "indexing":
        return render(request, "memories/_indexing.html", _indexing())
    first_day = timezone.localdate() - timedelta(days=DAYS - 1)
    since = timezone.make_aware(datetime.combine(first_day, time()))
    days = _searches_by_day(since)
    active = Memory.objects.filter(status=Status.ACTIVE)
    context = {
        "counts": active.aggregate(all=Count("*"), verified=Count("verified_at")),
        "days": days,
        "searches": sum(day.searches for day in days),
        "answered": sum(day.answered for day in days),
        "busiest": max(day.searches for day in days),
        "helped": Reaction.objects.filter(
            verdict=Verdict.HELPED, created_at__gte=since, is_withdrawn=False, carried_from=None
        ).count(),
        "queued": queue.count(queue.View.ALL, actor=actor),
        "mine": queue.count(queue.View.MINE, actor=actor),
        "to_review": with_concerns(queue.items(queue.View.ALL, actor=actor))[:SHOWN],
        "recent": with_concerns(active).order_by("-created_at")[:SHOWN],
        "house_rules": with_concerns(active.filter(pinned=True)).order_by("title")[:SHOWN],
        "is_connected": actor.workspace.keys.filter(last_used_at__isnull=False).exists(),
        "has_company": actor.workspace.memberships.count() > 1,
        **_indexing(),
    }
    return render(request, "memories/overview.html", context)


def _indexing() -> dict[str, object]:
    left = tasks.unfinished().count()
    total = Memory.objects.count() if left else 0
    return {
        "indexing": left,
        "indexed": total - left,
        "total": total,
        "has_encoder": get_encoder() is not None,
    }


def _searches_by_day(since: datetime) -> list[Day]:
    is_answered = Q(Exists(Hit.objects.filter(search=OuterRef("pk"), was_weak=False)))
    searches = Search.objects.filter(created_at__gte=since).values(date=TruncDate("created_at"))
    rows = searches.annotate(searches=Count("*"), answered=Count("pk", filter=is_answered))
    counted = {row["date"]: Day(**row) for row in rows}
    return [counted.get(day, Day(day)) for day in (since.date() + timedelta(days=n) for n in range(DAYS))]

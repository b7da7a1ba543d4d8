"""The first page."""

from django.http import HttpResponse
from django.shortcuts import render

from memories import tasks
from memories.embeddings.local import get_encoder
from memories.insights.figures import FIGURES
from memories.insights.views.page import Board
from memories.models import Memory, Status
from memories.review import queue
from memories.review.models import with_concerns
from memories.search import language
from memories.views.memories import page_of
from workspaces.auth.access import MemberRequest, requires
from workspaces.models import Role

SHOWN = 5
HEADLINES = (
    "searches",
    "answered_share",
    "learned",
    "helped_others",
    "active_people",
    "memories",
    "verified_share",
    "queue_size",
)


@requires(Role.VIEWER)
def overview(request: MemberRequest) -> HttpResponse:
    actor = request.actor
    if request.htmx.target == "indexing":
        return render(request, "memories/_indexing.html", _indexing())
    board = Board(request)
    if board.wants_csv:
        return board.as_csv("metrics", list(FIGURES.values()))
    active = Memory.objects.filter(status=Status.ACTIVE)
    waiting = queue.items(queue.View.ALL, actor=actor).values_list("short_id", flat=True)
    context = {
        **board.figures([FIGURES[name] for name in HEADLINES]),
        "has_memories": active.exists(),
        "has_figures": board.report.tallies.is_visible.any(),
        "to_review": page_of(waiting, SHOWN, None, Memory.objects.all(), SHOWN).object_list,
        "recent": with_concerns(active).order_by("-created_at")[:SHOWN],
        "house_rules": with_concerns(active.filter(pinned=True)).order_by("title")[:SHOWN],
        "is_connected": actor.workspace.keys.filter(last_used_at__isnull=False).exists(),
        "has_company": actor.workspace.memberships.count() > 1,
        "is_mostly_foreign": language.is_mostly_foreign(),
        **_indexing(),
    }
    return render(request, "memories/overview.html", context)


def _indexing() -> dict[str, object]:
    left = tasks.unfinished().count()
    total = Memory.objects.count() if left else 0
    unencoded = tasks.unencoded().count() if left else 0
    return {
        "indexing": left,
        "unencoded": unencoded,
        # Each memory takes two steps, and the second hardly begins until all have taken the first.
        "steps_taken": 2 * total - left - unencoded,
        "steps": 2 * total,
        "has_encoder": get_encoder() is not None,
    }

"""Who is working now, what was just learned, and each run's story."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from memories.models import Event
from memories.pages.teamwork.live import render_live
from memories.pages.teamwork.steps import Shown
from memories.teamwork import presence, runs
from memories.teamwork.calling import who_calls
from memories.teamwork.hooks.contexts import WRITING
from memories.teamwork.models import Presence
from memories.teamwork.story import MOST_STEPS, may_read, share, story
from workspaces.access import MemberRequest, requires
from workspaces.models import Role

EVENTS_A_PAGE = 30
RUNS_A_PAGE = 50
LATEST_RUNS = 6


@requires(Role.VIEWER)
def activity(request: MemberRequest) -> HttpResponse:
    only_lessons = request.GET.get("show") == "lessons"
    events = Event.objects.filter(action__in=WRITING) if only_lessons else Event.objects.all()
    page = Paginator(events.prefetch_related("memory"), EVENTS_A_PAGE).get_page(request.GET.get("page"))
    working = presence.with_tickets(presence.live().order_by("created_at", "pk"))
    context = {
        "page": page,
        "events": [{"day": timezone.localdate(event.created_at), "event": event} for event in page],
        "only_lessons": only_lessons,
        "working": [(one, _shared_paths(one, working)) for one in working],
        "runs": runs.in_sight(request.actor).order_by("-started_at")[:LATEST_RUNS],
    }
    return render_live(request, "memories/activity.html", "teamwork/_activity.html", context)


@requires(Role.VIEWER)
def run_list(request: MemberRequest) -> HttpResponse:
    only_mine = request.GET.get("show") == "mine"
    listed = (runs.own if only_mine else runs.in_sight)(request.actor).order_by("-started_at")
    page = Paginator(listed, RUNS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "teamwork/runs.html", {"page": page, "only_mine": only_mine})


@requires(Role.VIEWER)
def run_page(request: MemberRequest, run_id: UUID) -> HttpResponse:
    run = runs.find(run_id, actor=request.actor)
    steps = story(run, actor=request.actor)
    context = {
        "run": run,
        "steps": [Shown(step) for step in steps],
        "is_cut": len(steps) == MOST_STEPS,
        "may_read": may_read(run, request.actor),
        "is_owner": run.owner_id == request.actor.id,
        "shows_usage": runs.may_see_usage(run, request.actor),
    }
    return render(request, "teamwork/run.html", context)


@requires(Role.VIEWER)
@require_POST
def share_run(request: MemberRequest, run_id: UUID) -> HttpResponse:
    run, is_shared = runs.find(run_id, actor=request.actor), request.POST.get("shared") == "yes"
    share(run, is_shared=is_shared, actor=request.actor)
    messages.success(
        request, "Your teammates can read its story." if is_shared else "Only you can read its story."
    )
    return redirect(run)


@requires(Role.ADMIN)
def calling(request: MemberRequest) -> HttpResponse:
    return render(request, "teamwork/_callers.html", {"callers": who_calls(request.actor)})


def _shared_paths(one: Presence, working: list[Presence]) -> set[str]:
    others = (other for other in working if presence.may_collide(one, other))
    return {path for other in others for path in other.paths}.intersection(one.paths)

"""Activity: who is working now, what was just learned, and each run's story."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.http import require_POST

from memories.models import Event, Occasion, Verdict
from memories.teamwork import feed, presence
from memories.teamwork.arguments import digest_of
from memories.teamwork.hooks.events import WRITING
from memories.teamwork.models import Presence
from memories.teamwork.runs import actions
from memories.teamwork.runs.actions import MOST_STEPS, Step, may_read, share, story
from workspaces.auth.access import MemberRequest, requires
from workspaces.models import Role

# Each with its icon and its words.
LOOKS: dict[str, tuple[str, str]] = {
    **{action: ("lightbulb", str(action.label)) for action in Event.Action},
    Occasion.BRIEF: ("scroll-text", "Got the brief"),
    Occasion.PROMPT: ("message-square", "Was prompted"),
    Occasion.FAILURE: ("circle-x", "A command failed"),
    Occasion.READ: ("file-text", "Opened a file"),
    Occasion.COMMAND: ("terminal", "Ran a command"),
    Occasion.SEARCH: ("search", "Searched"),
    Occasion.RECALL: ("book-open", "Recalled"),
    Verdict.HELPED: ("thumbs-up", "Was helped by"),
    Verdict.IRRELEVANT: ("minus", "Had no use for"),
    Verdict.OUTDATED: ("flag", "Flagged as outdated"),
    Verdict.WRONG: ("flag", "Flagged as wrong"),
    "ticket": ("square-kanban", ""),
}

RUNS_A_PAGE = 50
LATEST_RUNS = 6


def render_live(request: MemberRequest, page: str, part: str, context: dict[str, Any]) -> HttpResponse:
    """The page, or for htmx its live part. A poll that finds nothing new leaves focus and selection alone."""
    html = render_to_string(part, context, request)
    context |= {"live": html, "version": digest_of(html)}
    if request.htmx.target != "live":
        return render(request, page, context)
    if request.headers.get("Shown-Version") == context["version"]:
        return HttpResponse(status=204)
    return render(request, "teamwork/_live.html", context)


@dataclass(frozen=True)
class Shown:
    step: Step
    icon: str
    words: str


@requires(Role.VIEWER)
def activity(request: MemberRequest) -> HttpResponse:
    only_memories = request.GET.get("show") == "memories"
    events = Event.objects.filter(action__in=WRITING) if only_memories else Event.objects.all()
    rows, more_before = feed.latest(events, _moment(request.GET.get("before", "")))
    prefetch_related_objects([row.event for row in rows], "memory")
    working = presence.with_tickets(presence.live().order_by("created_at", "pk"))
    context = {
        "more_before": more_before and more_before.isoformat(),
        "events": [{"day": timezone.localdate(row.event.created_at), **vars(row)} for row in rows],
        "only_memories": only_memories,
        "working": [(one, _shared_paths(one, working)) for one in working],
        "runs": actions.in_sight(request.actor).order_by("-started_at")[:LATEST_RUNS],
    }
    return render_live(request, "memories/activity.html", "teamwork/_activity.html", context)


@requires(Role.VIEWER)
def run_list(request: MemberRequest) -> HttpResponse:
    only_mine = request.GET.get("show") == "mine"
    listed = (actions.own if only_mine else actions.in_sight)(request.actor).order_by("-started_at")
    page = Paginator(listed, RUNS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "teamwork/runs.html", {"page": page, "only_mine": only_mine})


@requires(Role.VIEWER)
def run_page(request: MemberRequest, run_id: UUID) -> HttpResponse:
    run = actions.find(run_id, actor=request.actor)
    steps = story(run, actor=request.actor)
    context = {
        "run": run,
        "steps": [Shown(step, *LOOKS[step.kind]) for step in steps],
        "is_cut": len(steps) == MOST_STEPS,
        "may_read": may_read(run, request.actor),
        "is_owner": run.owner_id == request.actor.id,
        "shows_usage": actions.may_see_usage(run, request.actor),
    }
    return render(request, "teamwork/run.html", context)


@requires(Role.VIEWER)
@require_POST
def share_run(request: MemberRequest, run_id: UUID) -> HttpResponse:
    run, is_shared = actions.find(run_id, actor=request.actor), request.POST.get("shared") == "yes"
    share(run, is_shared=is_shared, actor=request.actor)
    messages.success(
        request,
        "Your teammates can see this run's steps." if is_shared else "Only you can see this run's steps.",
    )
    return redirect(run)


@requires(Role.ADMIN)
def calling(request: MemberRequest) -> HttpResponse:
    # A script, or `lore` by itself, calls neither a hook nor a tool.
    used = request.actor.workspace.keys.exclude(last_used_at=None).order_by("last_used_at")
    latest = {key.user_id: key for key in used}
    callers = [(one, latest.get(one.member.user_id)) for one in actions.who_calls(request.actor)]
    return render(request, "teamwork/_callers.html", {"callers": callers})


def _moment(text: str) -> datetime | None:
    try:
        moment: datetime = forms.DateTimeField().clean(text)
    except forms.ValidationError:
        return None
    return moment


def _shared_paths(one: Presence, working: list[Presence]) -> set[str]:
    others = (other for other in working if presence.may_collide(one, other))
    return {path for other in others for path in other.paths}.intersection(one.paths)

"""The review queue, as a list and one item at a time."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from memories.actions import lookup, rights
from memories.actions.curating import next_requests
from memories.models import Event, Memory, Reason, Status
from memories.models.review import PAIRS
from memories.pages.evidence import exhibits
from memories.pages.paging import page_of
from memories.pages.walk import Walk
from memories.review import age, drift, queue
from memories.search.near import most_alike
from workspaces.access import MemberRequest, requires
from workspaces.actors import Actor
from workspaces.models import Role, User

PAGE = 50
UNUSED_PAGE = 100
# Counting them all would take most of the page's time. More come up as these are dealt with.
MOST_UNUSED = 1_000


@requires(Role.VIEWER)
def review_list(request: MemberRequest) -> HttpResponse:
    walk, actor = Walk(request), request.actor
    reasons = queue.count_by_reason(walk.view, actor=actor, repo=walk.repo)
    repos = queue.count_by_repo(walk.view, actor=actor, reason=walk.reason)
    if walk.repo:
        # It stays on offer once its last item is decided.
        repos.setdefault(walk.repo, 0)
    context = {
        "walk": walk,
        "page": page_of(walk.order, PAGE, request.GET.get("page"), walk.items()),
        "reasons": reasons,
        "repos": list(repos.items()),
        "has_moved": Reason.PATH_MOVED in dict(reasons) and walk.reason in ("", Reason.PATH_MOVED),
        "people": _reviewers(actor),
        **_tabs(actor, age.unused()[: MOST_UNUSED + 1].count()),
    }
    return render(request, "review/list.html", context)


@requires(Role.VIEWER)
def unused(request: MemberRequest) -> HttpResponse:
    longest_unchecked = age.unused().order_by("confirmed_at", "pk").values_list("short_id", flat=True)
    short_ids = list(longest_unchecked[: MOST_UNUSED + 1])
    page = page_of(short_ids[:MOST_UNUSED], UNUSED_PAGE, request.GET.get("page"), Memory.objects.all())
    context = {"page": page, "days": age.UNUSED.days, **_tabs(request.actor, len(short_ids))}
    return render(request, "review/unused.html", context)


@requires(Role.VIEWER)
def review_item(request: MemberRequest, short_id: str) -> HttpResponse:
    memory, walk, actor = lookup.find(short_id), Walk(request), request.actor
    concerns = memory.open_concerns
    requests = next_requests(concerns)
    people = _reviewers(actor)
    context = {
        "memory": memory,
        "walk": walk,
        "position": walk.position(memory),
        "previous": walk.beside(memory, -1),
        "following": walk.beside(memory, 1),
        "served": queue.times_served(memory),
        "exhibits": exhibits(memory, actor),
        "last_event": memory.events.exclude(action=Event.Action.HELPED).first(),
        "request_": requests[0] if requests else None,
        "proposals": sum(concern.reason == Reason.PROPOSAL for concern in concerns),
        "has_secret": any(concern.reason == Reason.SECRET for concern in concerns),
        "pair": next((concern for concern in concerns if concern.reason in PAIRS and concern.other), None),
        "people": people,
        "assignee": next((person for person in people if person.pk == memory.assignee_id), None),
        "alike": most_alike(memory) if concerns and memory.status == Status.ACTIVE else [],
        "may": rights.summary(memory, actor) | {"fix": _is_fixable(memory, actor)},
    }
    return render(request, "review/item.html", context)


def _is_fixable(memory: Memory, actor: Actor) -> bool:
    has_moved = any(concern.reason == Reason.PATH_MOVED for concern in memory.open_concerns)
    return has_moved and rights.may_correct(memory, actor) and bool(drift.fixed_content(memory))


def _reviewers(actor: Actor) -> list[User]:
    memberships = actor.workspace.memberships.exclude(role=Role.VIEWER).select_related("user")
    return sorted((membership.user for membership in memberships), key=str)


def _tabs(actor: Actor, unused: int) -> dict[str, Any]:
    return {
        "views": [(view, queue.count(view, actor=actor)) for view in queue.View],
        "unused": min(unused, MOST_UNUSED),
        "has_more_unused": unused > MOST_UNUSED,
    }

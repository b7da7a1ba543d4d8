"""The review queue, and deciding on memories from any page."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.safestring import SafeString
from django.views.decorators.http import require_POST

from memories.actions import access, assess, move, redact
from memories.actions import decide as decide_actions
from memories.actions import undo as undo_actions
from memories.actions.curate import next_requests, proposed_content
from memories.drift import fix
from memories.embeddings.local import get_encoder
from memories.inbox.views import discussion
from memories.models import Event, Memory, Status
from memories.review import queue, trust
from memories.review.models import PAIRS, Concern, Decision, Reason
from memories.search.ranking import rank
from memories.search.semantic import most_alike
from memories.teamwork import withdraw
from memories.validation.reader import make_visible
from memories.views import formatting
from memories.views.forms import RulingForm
from memories.views.memories import page_of
from workspaces.auth.access import MemberRequest, back, requires
from workspaces.errors import Conflict, Invalid
from workspaces.models import Role, User
from workspaces.tenancy.actors import Actor

PAGE = 50
UNUSED_PAGE = 100
# Counting them all would take most of the page's time. More come up as these are dealt with.
MOST_UNUSED = 1_000

MOST_AT_ONCE = 500
MOST_CANDIDATES = 8
TAKING_BACK = {undo_actions.WITHDRAWAL: withdraw.restore, undo_actions.MOVE: move.move_back}


@dataclass
class Side:
    memory: Memory
    html: SafeString
    # Whether this reviewer may have it take the other's place.
    may_prevail: bool


@dataclass
class Exhibit:
    concern: Concern
    changes: list[formatting.FieldChange] = field(default_factory=list)
    sides: list[Side] = field(default_factory=list)
    # Why a proposal can no longer be approved.
    obstacle: str = ""


def exhibits(memory: Memory, actor: Actor) -> list[Exhibit]:
    shown = [_exhibit(memory, concern, actor) for concern in memory.open_concerns]
    # One fix covers every moved path, so its preview stands once, after the last of them.
    if moves := [one for one in shown if one.concern.reason == Reason.PATH_MOVED]:
        moves[-1].changes = formatting.changes(memory.content, fix.fixed_content(memory))
    return shown


def _exhibit(memory: Memory, concern: Concern, actor: Actor) -> Exhibit:
    if concern.proposal:
        try:
            return Exhibit(
                concern, changes=formatting.changes(memory.content, proposed_content(memory, concern))
            )
        except Conflict as conflict:
            proposed = {name: getattr(concern.proposal, name) for name in concern.data["fields"]}
            return Exhibit(
                concern, changes=formatting.changes(memory.content, proposed), obstacle=str(conflict)
            )
    if concern.reason == Reason.SECRET:
        changes = [change for pair in redact.preview(memory) for change in formatting.changes(*pair)]
        return Exhibit(concern, changes=changes)
    if concern.other:
        stress = (concern.data.get("own", ""), concern.data.get("theirs", ""))
        own, theirs = formatting.side_by_side(_whole(memory), _whole(concern.other), stress)
        may_oust = access.may_change if concern.reason == Reason.REPEAT else access.may_override
        sides = [
            Side(memory, own, may_oust(concern.other, actor)),
            Side(concern.other, theirs, may_oust(memory, actor)),
        ]
        return Exhibit(concern, sides=sides)
    return Exhibit(concern)


def _whole(memory: Memory) -> str:
    return "\n\n".join(filter(None, [memory.title, memory.body, memory.why and f"Why: {memory.why}"]))


class ReviewCursor:
    """A reviewer's way through the queue. Where they are lives in the URL."""

    def __init__(self, request: MemberRequest) -> None:
        self.actor = request.actor
        view, reason = request.GET.get("view"), request.GET.get("reason", "")
        self.view = queue.View(view) if view in queue.View.values else queue.usual_view(self.actor)
        self.reason = reason if reason in Reason.values else ""
        self.repo = request.GET.get("repo", "").replace("\0", "")
        self.words = make_visible(request.GET.get("q", "")).strip()
        chosen = {"view": self.view, "reason": self.reason, "repo": self.repo, "q": self.words}
        self.query = urlencode({name: value for name, value in chosen.items() if value})
        # Taken before any decision, since that may remove the place from which to go on.
        self.order = self._ids()

    @classmethod
    def under_way(cls, request: MemberRequest) -> "ReviewCursor | None":
        return cls(request) if "view" in request.GET else None

    def items(self) -> QuerySet[Memory]:
        return queue.items(self.view, actor=self.actor, reason=self.reason, repo=self.repo, words=self.words)

    def url(self, memory: Memory | str | None = None) -> str:
        """An item's address, or with none the list's."""
        slug = self.actor.workspace.slug
        short_id = memory.short_id if isinstance(memory, Memory) else memory
        path = reverse("review_item", args=[slug, short_id]) if short_id else reverse("review", args=[slug])
        return f"{path}?{self.query}"

    def position(self, memory: Memory) -> int:
        """Counted from 1; 0 for a memory that is not in this queue."""
        return self.order.index(memory.short_id) + 1 if memory.short_id in self.order else 0

    def beside(self, memory: Memory, step: int) -> str | None:
        place = self.position(memory) - 1 + step
        return self.url(self.order[place]) if 0 <= place < len(self.order) else None

    def onward(self, memory: Memory, *, past_it: bool = False) -> str:
        """After a decision: this item while more is open on it, else the next that is still there."""
        remaining = set(self._ids()) - ({memory.short_id} if past_it else set())
        place = max(self.position(memory) - 1, 0)
        ahead = self.order[place:] + self.order[:place]
        return self.url(next((short_id for short_id in ahead if short_id in remaining), None))

    def _ids(self) -> list[str]:
        return list(self.items().values_list("short_id", flat=True))


@requires(Role.VIEWER)
def review_list(request: MemberRequest) -> HttpResponse:
    cursor, actor = ReviewCursor(request), request.actor
    reasons = queue.count_by_reason(cursor.view, actor=actor, repo=cursor.repo, words=cursor.words)
    repos = queue.count_by_repo(cursor.view, actor=actor, reason=cursor.reason, words=cursor.words)
    if cursor.repo:
        # It stays on offer once its last item is decided.
        repos.setdefault(cursor.repo, 0)
    context = {
        "cursor": cursor,
        "page": page_of(cursor.order, PAGE, request.GET.get("page"), cursor.items()),
        "reasons": reasons,
        "repos": list(repos.items()),
        "has_moved": Reason.PATH_MOVED in dict(reasons) and cursor.reason in ("", Reason.PATH_MOVED),
        "people": _reviewers(actor),
        **_tabs(actor, trust.unused()[: MOST_UNUSED + 1].count()),
    }
    return render(request, "review/list.html", context)


@requires(Role.VIEWER)
def unused(request: MemberRequest) -> HttpResponse:
    longest_unchecked = trust.unused().order_by("confirmed_at", "pk").values_list("short_id", flat=True)
    short_ids = list(longest_unchecked[: MOST_UNUSED + 1])
    page = page_of(short_ids[:MOST_UNUSED], UNUSED_PAGE, request.GET.get("page"), Memory.objects.all())
    context = {"page": page, "days": trust.UNUSED.days, **_tabs(request.actor, len(short_ids))}
    return render(request, "review/unused.html", context)


@requires(Role.VIEWER)
def review_item(request: MemberRequest, short_id: str) -> HttpResponse:
    memory, cursor, actor = access.find(short_id), ReviewCursor(request), request.actor
    concerns = memory.queued_concerns
    requests = next_requests(concerns)
    assessment = assess.Chore(memory).assessment
    people = _reviewers(actor)
    context = {
        "memory": memory,
        "cursor": cursor,
        "position": cursor.position(memory),
        "previous": cursor.beside(memory, -1),
        "following": cursor.beside(memory, 1),
        "served": queue.times_served(memory),
        "exhibits": exhibits(memory, actor),
        "last_event": memory.events.exclude(action=Event.Action.HELPED).first(),
        "request_": requests[0] if requests else None,
        "proposals": sum(concern.reason == Reason.PROPOSAL for concern in concerns),
        "has_secret": any(concern.reason == Reason.SECRET for concern in concerns),
        "pair": _pair_of(memory),
        "people": people,
        "assignee": next((person for person in people if person.pk == memory.assignee_id), None),
        "alike": most_alike(memory, get_encoder()) if concerns and memory.status == Status.ACTIVE else [],
        "assessment": assessment,
        "assessed_changes": assessment and formatting.changes(memory.content, assessment.changes),
        "seen_with_verdict": assessment and decide_actions.seen_token(memory, with_verdict=True),
        "may": access.summary(memory, actor)
        | {"fix": _is_fixable(memory, actor), "accept": assess.may_accept(assessment, memory, actor)},
        **discussion(memory, actor),
    }
    return render(request, "review/item.html", context)


@requires(Role.MEMBER)
def candidates(request: MemberRequest, short_id: str) -> HttpResponse:
    """For the dialogs that ask for another memory, which has to be an active one of the same domain."""
    memory, query = access.find(short_id), make_visible(request.GET.get("find", "")).strip()
    others = Memory.objects.filter(status=Status.ACTIVE, domain_id=memory.domain_id).exclude(pk=memory.pk)
    if not query:
        alike = most_alike(memory, get_encoder())
    elif named := access.by_id(query):
        alike = list(others.filter(pk=named.pk))
    else:
        alike = [match.memory for match in rank(query, others, MOST_CANDIDATES)]
    return render(request, "review/_candidates.html", {"alike": alike, "query": query})


def _pair_of(memory: Memory) -> Concern | None:
    """The one whose sides have buttons. What waits for a person comes before a later memory."""
    between_two = (one for one in memory.open_concerns if one.reason in (*PAIRS, Reason.NEWER_NOTE))
    return max((one for one in between_two if one.other), key=lambda one: one.is_queued, default=None)


def _is_fixable(memory: Memory, actor: Actor) -> bool:
    has_moved = any(concern.reason == Reason.PATH_MOVED for concern in memory.open_concerns)
    return has_moved and access.may_correct(memory, actor) and bool(fix.fixed_content(memory))


def _reviewers(actor: Actor) -> list[User]:
    memberships = actor.workspace.memberships.exclude(role=Role.VIEWER).select_related("user")
    return sorted((membership.user for membership in memberships), key=str)


def _tabs(actor: Actor, unused: int) -> dict[str, Any]:
    return {
        "views": [(view, queue.count(view, actor=actor)) for view in queue.View],
        "unused": min(unused, MOST_UNUSED),
        "has_more_unused": unused > MOST_UNUSED,
    }


def announce(request: MemberRequest, decision: Decision, origin: str, *notices: str) -> None:
    """The message's tag is the address that undoes the decision and leads back to `origin`."""
    undo_url = reverse("undo", args=[request.actor.workspace.slug, decision.pk])
    tag = f"{undo_url}?{urlencode({'next': origin})}" if decision.kind != undo_actions.REDACTION else ""
    messages.success(request, " ".join([decision.description, *notices]), extra_tags=tag)


@requires(Role.MEMBER)
@require_POST
def decide(request: MemberRequest, short_id: str) -> HttpResponseBase:
    memory, cursor, ruling = (
        access.find(short_id),
        ReviewCursor.under_way(request),
        RulingForm(request.POST).ruling(),
    )
    origin = cursor.url(memory) if cursor else memory.get_absolute_url()
    decision = decide_actions.decide(memory, ruling, actor=request.actor, seen=request.POST.get("seen", ""))
    announce(request, decision, origin)
    return redirect(
        cursor.onward(memory, past_it=ruling.choice == decide_actions.Choice.ASSIGN) if cursor else origin
    )


def ticked(request: MemberRequest) -> dict[str, str]:
    """Each box holds an id and what the reviewer saw of that memory."""
    seen = dict(value.partition(":")[::2] for value in request.POST.getlist("chosen") if "\0" not in value)
    if not 0 < len(seen) <= MOST_AT_ONCE:
        raise Invalid(f"Tick from 1 to {MOST_AT_ONCE} memories first.")
    return seen


@requires(Role.MEMBER)
@require_POST
def decide_many(request: MemberRequest) -> HttpResponseBase:
    seen = ticked(request)
    memories = {memory: seen[memory.short_id] for memory in Memory.objects.filter(short_id__in=seen)}
    decision, refusals = decide_actions.decide_many(
        memories, RulingForm(request.POST).ruling(), actor=request.actor
    )
    response = back(request)
    if decision.after:
        announce(request, decision, response["Location"])
    if refusals:
        messages.error(request, f"{len(refusals)} left as they were. {refusals[0]}")
    return response


@requires(Role.MEMBER)
@require_POST
def undo(request: MemberRequest, decision_id: UUID) -> HttpResponseBase:
    decision = get_object_or_404(Decision, pk=decision_id)
    take_back = TAKING_BACK.get(decision.kind, undo_actions.undo)
    left = take_back(decision, actor=request.actor)
    messages.success(request, f"Undone, except for {left} changed since." if left else "Undone.")
    origin = request.GET.get("next", "")
    is_ours = "/" in origin and url_has_allowed_host_and_scheme(origin, request.get_host())
    return redirect(origin) if is_ours else back(request)

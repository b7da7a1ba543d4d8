"""One memory's page."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from memories import agent_text
from memories.actions import access, edit, lifecycle
from memories.actions.decide import decide_to_erase
from memories.actions.move import move_memory
from memories.actions.react import react
from memories.inbox.views import discussion, proposals_on
from memories.models import Event, Memory, Revision, Verdict
from memories.review import trust
from memories.review.models import Reason
from memories.search.ranking import Match
from memories.views import formatting
from memories.views.forms import FlagForm
from memories.views.settle import same_subject
from workspaces import seen
from workspaces.auth.access import MemberRequest, requires
from workspaces.models import Role

REVISIONS_A_PAGE = 8
REACTIONS_SHOWN = 20
PROPOSED = "Your change is saved as a proposal. It takes effect when it is approved."


@requires(Role.VIEWER)
def memory_page(request: MemberRequest, short_id: str) -> HttpResponse:
    memory, actor = access.find(short_id), request.actor
    reactions = memory.reactions.filter(is_withdrawn=False).select_related("revision").order_by("-created_at")
    is_asking = "asking" in request.GET and actor.may["member"]
    context = {
        "memory": memory,
        "may": access.summary(memory, actor),
        "may_revive": not memory.is_live and lifecycle.may_revive(memory, actor),
        "voices": trust.votes(memory),
        "reactions": reactions[:REACTIONS_SHOWN],
        "reaction_count": reactions.count(),
        "served": memory.earlier_serves + memory.hits.filter(was_weak=False).count(),
        "predecessors": memory.predecessors.all(),
        "anchors": memory.anchors.order_by("path"),
        "as_agents_see_it": agent_text.hit(Match(memory)),
        "seen_text": seen.token(memory.version),
        "has_conflict": any(concern.reason == Reason.CONFLICT for concern in memory.open_concerns),
        "is_asking": is_asking,
        "same_subject": same_subject(memory, is_asking=is_asking),
        "flag_form": FlagForm(),
        "proposals": proposals_on(memory),
        **discussion(memory, actor),
        **_history(memory, request.GET.get("page")),
    }
    return render(request, "memories/memory.html", context)


@requires(Role.MEMBER)
@require_POST
def react_to(request: MemberRequest, short_id: str) -> HttpResponse:
    memory = access.find(short_id)
    reacted = react(memory, request.POST, actor=request.actor, seen=request.POST.get("seen", ""))
    if reacted.is_warning:
        said = "Flagged. Agents now see your warning, and it is in the review queue."
    else:
        said = (
            "Thanks. That is recorded." if reacted.reaction.verdict == Verdict.HELPED else "That is recorded."
        )
    messages.success(request, " ".join([said, *reacted.notices]))
    return redirect(memory)


@requires(Role.MEMBER)
@require_POST
def restore(request: MemberRequest, short_id: str, number: int) -> HttpResponse:
    memory = access.find(short_id)
    corrected = edit.restore(memory, number, actor=request.actor, seen=request.POST.get("seen", ""))
    messages.success(
        request, PROPOSED if corrected.is_proposal else f"The text of revision {number} is back."
    )
    return redirect(memory)


@requires(Role.MEMBER)
@require_POST
def erase(request: MemberRequest, short_id: str) -> HttpResponse:
    memory = access.find(short_id)
    decide_to_erase(memory, actor=request.actor, seen=request.POST.get("seen", ""))
    messages.success(request, f"Erased {memory}, with its revisions, reactions and comments.")
    return redirect("memories", request.actor.workspace.slug)


def _history(memory: Memory, page_number: str | None) -> dict[str, Any]:
    numbered = memory.revisions.exclude(number=None).order_by("-number")
    page = Paginator(numbered, REVISIONS_A_PAGE).get_page(page_number)
    # Their texts are left where they are, but for those of this page.
    line = list(numbered.only("memory", "number", "state", "created_at"))
    undoings = memory.events.filter(action__in=[Event.Action.UNDONE, Event.Action.WITHDRAWN])
    undone_at = list(undoings.values_list("created_at", flat=True))
    bases = {
        one.pk: _base_of(one, line[place + 1 :], undone_at) for place, one in enumerate(line) if one in page
    }
    texts = {one.pk: one for one in memory.revisions.filter(pk__in=[pk for pk in bases.values() if pk])}
    history = [
        (one, formatting.changes(texts[base].content, one.content) if (base := bases[one.pk]) else [])
        for one in page
    ]
    return {"page": page, "history": history}


def _base_of(revision: Revision, earlier: list[Revision], undone_at: list[datetime]) -> UUID | None:
    """The text that it was a change to, which is not one that had been taken back by then."""
    for one in earlier:
        was_gone = revision.state != one.state or any(
            one.created_at < at < revision.created_at for at in undone_at
        )
        if one.state != Revision.State.DECLINED or not was_gone:
            return one.pk
    return None


@requires(Role.CURATOR)
@require_POST
def move_one(request: MemberRequest, short_id: str) -> HttpResponse:
    memory, target = access.find(short_id), request.actor.domain(request.POST.get("target", ""))
    move_memory(memory, target, actor=request.actor, seen=request.POST.get("seen", ""))
    messages.success(request, f"It is now in {target}.")
    return redirect(memory)

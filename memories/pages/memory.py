"""One memory: what it says, where it came from, and what became of it."""

from itertools import pairwise
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from memories import agent_text
from memories.actions import editing, lifecycle, lookup, rights
from memories.actions.reacting import react
from memories.models import Memory, Revision, Verdict
from memories.pages import diffs
from memories.pages.forms import FlagForm
from memories.review import trust
from memories.search.ranking import Match
from workspaces.access import MemberRequest, requires
from workspaces.models import Role

REVISIONS_A_PAGE = 8
REACTIONS_SHOWN = 20
PROPOSED = "Your change is saved as a proposal. It takes effect when it is approved."


@requires(Role.VIEWER)
def memory_page(request: MemberRequest, short_id: str) -> HttpResponse:
    memory, actor = lookup.find(short_id), request.actor
    reactions = memory.reactions.filter(is_withdrawn=False).select_related("revision").order_by("-created_at")
    context = {
        "memory": memory,
        "may": rights.summary(memory, actor),
        "may_revive": not memory.is_live and lifecycle.may_revive(memory, actor),
        "voices": trust.voices(memory),
        "reactions": reactions[:REACTIONS_SHOWN],
        "reaction_count": reactions.count(),
        "served": memory.hits.filter(was_weak=False).count(),
        "predecessors": memory.predecessors.all(),
        "anchors": memory.anchors.order_by("path"),
        "as_agents_see_it": agent_text.hit(Match(memory)),
        "flag_form": FlagForm(),
        **_history(memory, request.GET.get("page")),
    }
    return render(request, "memories/memory.html", context)


@requires(Role.MEMBER)
@require_POST
def react_to(request: MemberRequest, short_id: str) -> HttpResponse:
    memory = lookup.find(short_id)
    reacted = react(memory, request.POST, actor=request.actor)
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
    memory = lookup.find(short_id)
    corrected = editing.restore(memory, number, actor=request.actor)
    messages.success(
        request, PROPOSED if corrected.is_proposal else f"The text of revision {number} is back."
    )
    return redirect(memory)


@requires(Role.MEMBER)
@require_POST
def erase(request: MemberRequest, short_id: str) -> HttpResponse:
    memory = lookup.find(short_id)
    lifecycle.erase(memory, actor=request.actor)
    messages.success(request, f"Erased {memory}, with its revisions and reactions.")
    return redirect("memories", request.actor.workspace.slug)


def _history(memory: Memory, page_number: str | None) -> dict[str, Any]:
    numbered = memory.revisions.exclude(number=None).order_by("-number")
    page = Paginator(numbered, REVISIONS_A_PAGE).get_page(page_number)
    # One more than is shown, since the last one's diff needs its predecessor.
    revisions: list[Revision] = list(numbered[page.start_index() - 1 : page.end_index() + 1])
    changes = [diffs.changes(old.content, new.content) for new, old in pairwise(revisions)]
    return {"page": page, "history": list(zip(revisions[:REVISIONS_A_PAGE], [*changes, []], strict=False))}

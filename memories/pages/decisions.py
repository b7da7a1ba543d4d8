"""Deciding on memories from any page, and taking it back."""

from urllib.parse import urlencode
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from memories.actions import deciding, lookup, moving, undoing
from memories.models import Decision, Memory
from memories.pages.forms import RulingForm
from memories.pages.walk import Walk
from memories.teamwork.tickets import withdrawing
from workspaces.access import MemberRequest, back, requires
from workspaces.errors import Invalid
from workspaces.models import Role

MOST_AT_ONCE = 200
TAKING_BACK = {undoing.WITHDRAWAL: withdrawing.restore, undoing.MOVE: moving.move_back}


def announce(request: MemberRequest, decision: Decision, origin: str, *notices: str) -> None:
    """The message's tag is the address that undoes the decision and leads back to `origin`."""
    undo_url = reverse("undo", args=[request.actor.workspace.slug, decision.pk])
    tag = f"{undo_url}?{urlencode({'next': origin})}" if decision.kind != undoing.REDACTION else ""
    messages.success(request, " ".join([decision.description, *notices]), extra_tags=tag)


@requires(Role.MEMBER)
@require_POST
def decide(request: MemberRequest, short_id: str) -> HttpResponseBase:
    memory, walk, ruling = lookup.find(short_id), Walk.under_way(request), RulingForm(request.POST).ruling()
    origin = walk.url(memory) if walk else memory.get_absolute_url()
    decision = deciding.decide(memory, ruling, actor=request.actor, seen=request.POST.get("seen", ""))
    announce(request, decision, origin)
    return redirect(walk.onward(memory, past_it=ruling.choice == deciding.Choice.ASSIGN) if walk else origin)


@requires(Role.MEMBER)
@require_POST
def decide_many(request: MemberRequest) -> HttpResponseBase:
    # Each box holds an id and what the reviewer saw of that memory.
    seen = dict(value.partition(":")[::2] for value in request.POST.getlist("chosen") if "\0" not in value)
    if not 0 < len(seen) <= MOST_AT_ONCE:
        raise Invalid(f"Tick from 1 to {MOST_AT_ONCE} memories first.")
    memories = {memory: seen[memory.short_id] for memory in Memory.objects.filter(short_id__in=seen)}
    decision, refusals = deciding.decide_many(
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
    take_back = TAKING_BACK.get(decision.kind, undoing.undo)
    left = take_back(decision, actor=request.actor)
    messages.success(request, f"Undone, except for {left} changed since." if left else "Undone.")
    origin = request.GET.get("next", "")
    is_ours = "/" in origin and url_has_allowed_host_and_scheme(origin, request.get_host())
    return redirect(origin) if is_ours else back(request)

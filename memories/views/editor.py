"""Writing and correcting, with a preview."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from memories.actions import access, decide
from memories.actions.decide import decide_to_correct
from memories.actions.learn import Learned, Outcome
from memories.insights.gaps import Described, close_gap, find_gap
from memories.models import Memory
from memories.review.views import ReviewCursor, announce
from memories.validation.drafts import BODY_LIMIT, TITLE_LIMIT, WHY_LIMIT
from memories.validation.reader import Reader
from memories.views import formatting
from memories.views.forms import CorrectionForm, MemoryForm, NewMemoryForm
from memories.views.memory import PROPOSED
from workspaces.auth.access import MemberRequest, requires
from workspaces.errors import Invalid
from workspaces.forms import refusals_on
from workspaces.models import Role

OUTCOMES = {
    Outcome.STORED: "Saved. Agents can find it now.",
    Outcome.KNOWN: "This memory says exactly that already.",
    Outcome.REVISED: "That topic was taken, so this is its new revision. The earlier text is in its history.",
    Outcome.PROPOSED: PROPOSED,
    Outcome.PENDING: "Saved. Agents get it once a curator approves it.",
}


@requires(Role.MEMBER)
def write(request: MemberRequest) -> HttpResponse:
    replaced = access.by_id(request.GET.get("supersedes", ""))
    initial: dict[str, object] = {name: request.GET.get(name, "") for name in ("title", "repo")}
    if gap := _gap(request):
        title = Truncator(" ".join(gap.question.split())).chars(TITLE_LIMIT)
        initial = {"title": title, "repo": gap.repos[0] if len(gap.repos) == 1 else ""}
    if replaced:
        carried = {"title": "", "body": "", "why": "", "topic": "", "expires_on": None}
        initial = MemoryForm.values_of(replaced) | carried
        initial |= {"supersedes": replaced.short_id, "domain": replaced.domain.slug}
    form = NewMemoryForm(request.POST or None, initial=initial, actor=request.actor)
    context = {"form": form, "replaced": replaced, "gap": gap}
    if form.is_valid():
        with refusals_on(form):
            try:
                learned = _learn(request, form.cleaned_data)
            except decide.TopicTaken as taken:
                form.data = request.POST.dict() | {"seen": taken.seen}
                asking = {
                    "holder": taken.holder,
                    "may_correct": access.may_correct(taken.holder, request.actor),
                }
                return render(request, "memories/write.html", context | asking)
            if gap:
                close_gap(gap.id, learned, actor=request.actor)
            return redirect(learned.memory.get_absolute_url() + "?asking=1" * bool(learned.near))
    return render(request, "memories/write.html", context)


@requires(Role.MEMBER)
def correct(request: MemberRequest, short_id: str) -> HttpResponse:
    memory, cursor = access.find(short_id), ReviewCursor.under_way(request)
    origin = cursor.url(memory) if cursor else memory.get_absolute_url()
    now = {"version": memory.version, "warnings": decide.warnings_token(memory)}
    base = memory.revisions.filter(number=Reader(request.POST).count("version") or memory.version).first()
    opened = CorrectionForm(initial=MemoryForm.values_of(base or memory))
    sent = {"seen": opened["seen"].initial} | request.POST.dict() if request.POST else None
    form = CorrectionForm(sent, initial=MemoryForm.values_of(memory) | now)
    context = {
        "form": form,
        "memory": memory,
        "origin": origin,
        "may_correct": access.may_correct(memory, request.actor),
    }
    if form.is_valid():
        with refusals_on(form):
            if form.cleaned_data["version"] == memory.version:
                decide.require_same_warnings(memory, form.cleaned_data["warnings"])
                _save(request, memory, form, origin)
                return redirect(cursor.onward(memory) if cursor else origin)
    if sent:
        # The page now shows what has changed, so the next save is made in the knowledge of it.
        form.data.update(now)  # type: ignore[attr-defined]
        if form.cleaned_data.get("version", memory.version) != memory.version:
            theirs = formatting.changes((base or memory).content, memory.content)
            context |= {"rival": memory.current_revision, "their_changes": theirs}
    return render(request, "memories/write.html", context)


@requires(Role.MEMBER)
@require_POST
def preview(request: MemberRequest) -> HttpResponse:
    """The text as it would be stored, secrets redacted."""
    reader = Reader(request.POST)
    try:
        shown = {
            "title": reader.line("title", TITLE_LIMIT),
            "body": reader.text("body", BODY_LIMIT),
            "why": reader.text("why", WHY_LIMIT),
        }
    except Invalid as refusal:
        return render(request, "memories/_preview.html", {"notices": [str(refusal)]})
    return render(request, "memories/_preview.html", {"shown": shown, "notices": reader.notices})


def _gap(request: MemberRequest) -> Described | None:
    """By its id, so that no question gets into an address. One that has gone leaves a plain form."""
    try:
        gap_id = UUID(request.GET.get("gap", ""))
    except ValueError:
        return None
    return find_gap(gap_id, actor=request.actor)


def _learn(request: MemberRequest, arguments: dict[str, Any]) -> Learned:
    decision, learned = decide.decide_to_write(arguments, actor=request.actor, seen=arguments["seen"])
    if decision and learned.outcome == Outcome.REVISED:
        announce(request, decision, learned.memory.get_absolute_url(), *learned.notices)
        return learned
    messages.success(request, " ".join([OUTCOMES[learned.outcome], *learned.notices]))
    return learned


def _save(request: MemberRequest, memory: Memory, form: CorrectionForm, origin: str) -> None:
    version = memory.version
    if form.changes:
        decision, corrected = decide_to_correct(memory, form.changes, actor=request.actor, version=version)
        if corrected.is_proposal:
            messages.success(request, " ".join([PROPOSED, *corrected.notices]))
            return
    if memory.version == version:
        messages.info(request, "Nothing was changed.")
        return
    access.refresh(memory)
    staying = ["It still has a warning, which can be answered in Review."] * any(
        concern.warns for concern in memory.queued_concerns
    )
    announce(request, decision, origin, *corrected.notices, *staying)

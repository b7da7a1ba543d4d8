"""Writing and correcting, with a preview."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from memories.actions import lookup, rights
from memories.actions.deciding import decide_to_correct
from memories.actions.editing import EditedMeanwhile
from memories.actions.learning import Outcome, learn
from memories.insights.gaps.closing import close_gap
from memories.insights.gaps.listing import Described, find_gap
from memories.intake.drafts import BODY_LIMIT, TITLE_LIMIT, WHY_LIMIT
from memories.intake.reader import Reader
from memories.models import CONTENT_FIELDS, Memory
from memories.pages import diffs
from memories.pages.decisions import announce
from memories.pages.forms import CorrectionForm, LessonForm, MemoryForm
from memories.pages.memory import PROPOSED
from memories.pages.walk import Walk
from workspaces.access import MemberRequest, requires
from workspaces.errors import Invalid
from workspaces.forms import refusals_on
from workspaces.models import Role

OUTCOMES = {
    Outcome.STORED: "Saved. Agents can find it now.",
    Outcome.KNOWN: "This memory says exactly that already.",
    Outcome.REVISED: "That topic was taken, so this is its new revision. The earlier text is in its history.",
    Outcome.PROPOSED: PROPOSED,
    Outcome.PENDING: "Saved. It is served once a curator approves it.",
}


@requires(Role.MEMBER)
def write(request: MemberRequest) -> HttpResponse:
    replaced = lookup.by_id(request.GET.get("supersedes", ""))
    initial: dict[str, object] = {"title": request.GET.get("title", "")}
    if gap := _gap(request):
        title = Truncator(" ".join(gap.question.split())).chars(TITLE_LIMIT)
        initial = {"title": title, "repo": gap.repos[0] if len(gap.repos) == 1 else ""}
    if replaced:
        carried = {"title": "", "body": "", "why": "", "topic": "", "expires_on": None}
        initial = MemoryForm.values_of(replaced) | carried
        initial |= {"supersedes": replaced.short_id, "domain": replaced.domain.slug}
    form = LessonForm(request.POST or None, initial=initial, actor=request.actor)
    if form.is_valid():
        with refusals_on(form):
            learned = learn(form.cleaned_data, actor=request.actor)
            if gap:
                close_gap(gap.id, learned.memory, actor=request.actor)
            near = [f"It is much like {', '.join(map(str, learned.near))}."] if learned.near else []
            messages.success(request, " ".join([OUTCOMES[learned.outcome], *learned.notices, *near]))
            return redirect(learned.memory)
    return render(request, "memories/write.html", {"form": form, "replaced": replaced, "gap": gap})


@requires(Role.MEMBER)
def correct(request: MemberRequest, short_id: str) -> HttpResponse:
    memory, walk = lookup.find(short_id), Walk.under_way(request)
    origin = walk.url(memory) if walk else memory.get_absolute_url()
    form = CorrectionForm(
        request.POST or None, initial=MemoryForm.values_of(memory) | {"version": memory.version}
    )
    context = {"memory": memory, "origin": origin, "may_correct": rights.may_correct(memory, request.actor)}
    if form.is_valid():
        with refusals_on(form):
            try:
                _save(request, memory, form, origin)
            except EditedMeanwhile:
                return render(request, "memories/write.html", context | _rebased(request, memory, form))
            return redirect(walk.onward(memory) if walk else origin)
    return render(request, "memories/write.html", context | {"form": form})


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


def _save(request: MemberRequest, memory: Memory, form: CorrectionForm, origin: str) -> None:
    version = form.cleaned_data["version"]
    decision, corrected = decide_to_correct(memory, form.cleaned_data, actor=request.actor, version=version)
    if corrected.is_proposal:
        messages.success(request, " ".join([PROPOSED, *corrected.notices]))
    elif memory.version == version:
        messages.info(request, "Nothing was changed.")
    else:
        announce(request, decision, origin, *corrected.notices)


def _rebased(request: MemberRequest, memory: Memory, form: CorrectionForm) -> dict[str, object]:
    """Keeps every field that this editor changed, and takes the other editor's for the rest."""
    base = memory.revisions.filter(number=form.cleaned_data["version"]).first() or memory.current_revision
    started_from, now = MemoryForm.values_of(base), MemoryForm.values_of(memory)
    typed = request.POST.dict() | {"version": memory.version}
    for field in CONTENT_FIELDS:
        if str(typed.get(field, "")).splitlines() == str(started_from[field] or "").splitlines():
            typed[field] = now[field]
    theirs = diffs.changes(base.content, memory.content)
    return {"form": CorrectionForm(typed), "rival": memory.current_revision, "their_changes": theirs}

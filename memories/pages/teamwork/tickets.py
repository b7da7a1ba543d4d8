"""One ticket: reading, filing, changing and closing it."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from memories.models import with_concerns
from memories.pages.teamwork import forms
from memories.pages.writing import OUTCOMES
from memories.teamwork.models import State, Ticket
from memories.teamwork.tickets import actions, finding
from workspaces import scope
from workspaces.access import MemberRequest, requires
from workspaces.forms import refusals_on
from workspaces.models import Role


@requires(Role.VIEWER)
def ticket_page(request: MemberRequest, ticket_id: str) -> HttpResponse:
    ticket = finding.find(ticket_id)
    return _show(request, ticket, forms.ProgressForm(None, ticket=ticket, actor=request.actor))


@requires(Role.MEMBER)
def new_ticket(request: MemberRequest) -> HttpResponse:
    form = forms.NewTicketForm(request.POST or None, actor=request.actor)
    if form.is_valid():
        with refusals_on(form):
            return _done(request, actions.file_ticket(form.cleaned_data, actor=request.actor), "is filed")
    return render(request, "teamwork/ticket_form.html", {"form": form})


@requires(Role.MEMBER)
def edit_ticket(request: MemberRequest, ticket_id: str) -> HttpResponse:
    with _in_turn(request):
        ticket = finding.find(ticket_id)
        form = forms.EditTicketForm(request.POST or None, initial=vars(ticket).copy())
        if form.is_valid():
            with refusals_on(form):
                return _save(request, ticket, form.changes)
    return render(request, "teamwork/ticket_form.html", {"form": form, "ticket": ticket})


@requires(Role.MEMBER)
def change(request: MemberRequest, ticket_id: str) -> HttpResponse:
    sent = request.POST.dict() | ({"state": State.DONE} if "close" in request.POST else {})
    with _in_turn(request):
        ticket = finding.find(ticket_id)
        form = forms.ProgressForm(sent or None, ticket=ticket, actor=request.actor)
        if form.is_valid():
            linked = {"memories": link} if (link := form.cleaned_data["memories"]) else {}
            with refusals_on(form):
                return _save(request, ticket, form.changes | linked)
    return _show(request, finding.find(ticket_id), form)


@requires(Role.MEMBER)
@require_POST
def claim(request: MemberRequest, ticket_id: str) -> HttpResponse:
    return _done(request, actions.claim_ticket(finding.find(ticket_id), {}, actor=request.actor), "is yours")


@requires(Role.MEMBER)
def lesson(request: MemberRequest, ticket_id: str) -> HttpResponse:
    ticket, form = finding.find(ticket_id), forms.TicketLessonForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            learned = actions.learn_from(ticket, form.cleaned_data, actor=request.actor)
            messages.success(request, " ".join([OUTCOMES[learned.outcome], *learned.notices]))
            return redirect(ticket)
    return render(request, "teamwork/lesson.html", {"form": form, "ticket": ticket})


@requires(Role.MEMBER)
@require_POST
def unlink(request: MemberRequest, ticket_id: str, short_id: str) -> HttpResponse:
    ticket = finding.find(ticket_id)
    actions.unlink(ticket, short_id, actor=request.actor)
    return _done(request, actions.Changed(ticket), f"no longer links {short_id}")


@requires(Role.MEMBER)
@require_POST
def erase(request: MemberRequest, ticket_id: str) -> HttpResponse:
    ticket = finding.find(ticket_id)
    actions.erase_ticket(ticket, actor=request.actor, seen=request.POST.get("seen", ""))
    messages.success(request, f"{ticket} is erased.")
    return redirect("board", request.actor.workspace.slug)


def _done(request: MemberRequest, changed: actions.Changed, news: str = "is saved") -> HttpResponse:
    if changed.was_closed:
        return redirect("ticket_lesson", request.actor.workspace.slug, changed.ticket)
    messages.success(request, " ".join([f"{changed.ticket} {news}.", *changed.notices]))
    return redirect(changed.ticket)


def _in_turn(request: MemberRequest) -> AbstractContextManager[None]:
    """No agent may write between merging the form with the ticket and saving it."""
    return scope.changing() if request.POST else nullcontext()


def _save(request: MemberRequest, ticket: Ticket, changes: dict[str, Any]) -> HttpResponse:
    if not changes:
        messages.info(request, "Nothing was changed.")
        return redirect(ticket)
    news = "has your comment" if list(changes) == ["comment"] else "is saved"
    return _done(request, actions.change_ticket(ticket, changes, actor=request.actor), news)


def _show(request: MemberRequest, ticket: Ticket, form: forms.ProgressForm) -> HttpResponse:
    context = {
        "ticket": ticket,
        "form": form,
        "seen": actions.seen_token(ticket),
        "memories": with_concerns(ticket.memories),
        "may_claim": actions.may_claim(ticket, request.actor),
        "may_erase": actions.may_erase(ticket, request.actor),
    }
    return render(request, "teamwork/ticket.html", context)

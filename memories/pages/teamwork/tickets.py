"""One ticket: reading, filing, changing and closing it."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from memories.models import with_concerns
from memories.pages.teamwork import forms
from memories.pages.writing import OUTCOMES
from memories.teamwork.models import Priority, State, Ticket
from memories.teamwork.tickets import actions, finding
from workspaces.access import MemberRequest, requires
from workspaces.forms import refusals_on
from workspaces.models import Role


@requires(Role.VIEWER)
def ticket_page(request: MemberRequest, ticket_id: str) -> HttpResponse:
    return _show(request, finding.find(ticket_id), forms.CommentForm())


@requires(Role.MEMBER)
def new_ticket(request: MemberRequest) -> HttpResponse:
    form = forms.NewTicketForm(request.POST or None, actor=request.actor)
    if form.is_valid():
        with refusals_on(form):
            return _done(request, actions.file_ticket(form.cleaned_data, actor=request.actor), "is filed")
    return render(request, "teamwork/ticket_form.html", {"form": form})


@requires(Role.MEMBER)
def edit_ticket(request: MemberRequest, ticket_id: str) -> HttpResponse:
    ticket = finding.find(ticket_id)
    form = forms.TicketForm(request.POST or None, initial=vars(ticket).copy())
    if form.is_valid():
        with refusals_on(form):
            return _done(request, actions.change_ticket(ticket, form.cleaned_data, actor=request.actor))
    return render(request, "teamwork/ticket_form.html", {"form": form, "ticket": ticket})


@requires(Role.MEMBER)
def comment(request: MemberRequest, ticket_id: str) -> HttpResponse:
    ticket, form = finding.find(ticket_id), forms.CommentForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            changed = actions.change_ticket(ticket, form.cleaned_data, actor=request.actor)
            return _done(request, changed, "has your comment")
    return _show(request, ticket, form)


@requires(Role.MEMBER)
@require_POST
def change(request: MemberRequest, ticket_id: str) -> HttpResponse:
    return _done(request, actions.change_ticket(finding.find(ticket_id), request.POST, actor=request.actor))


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
    actions.erase_ticket(ticket, actor=request.actor)
    messages.success(request, f"{ticket} is erased.")
    return redirect("board", request.actor.workspace.slug)


def _done(request: MemberRequest, changed: actions.Changed, news: str = "is saved") -> HttpResponse:
    if changed.was_closed:
        return redirect("ticket_lesson", request.actor.workspace.slug, changed.ticket)
    messages.success(request, " ".join([f"{changed.ticket} {news}.", *changed.notices]))
    return redirect(changed.ticket)


def _show(request: MemberRequest, ticket: Ticket, form: forms.CommentForm) -> HttpResponse:
    assignees = forms.assignee_choices(request.actor)
    holder = request.actor.workspace.memberships.filter(Q(user_id=ticket.assignee_id)).first()
    assignee = holder.user.email if holder else "nobody"
    if ticket.assignee_id and assignee not in dict(assignees[1:]):
        # A service key, or someone who has since left.
        assignee, assignees = "", [("", ticket.assignee_name), *assignees]
    context = {
        "ticket": ticket,
        "form": form,
        "memories": with_concerns(ticket.memories),
        "selects": [
            ("state", State.choices, ticket.state, ticket.get_state_display()),
            ("priority", Priority.choices, ticket.priority, ticket.get_priority_display()),
            ("assignee", assignees, assignee, ticket.holder or "Nobody"),
        ],
        "may_claim": ticket.state == State.OPEN and ticket.assignee_id in (None, request.actor.id),
        "may_erase": actions.may_erase(ticket, request.actor),
    }
    return render(request, "teamwork/ticket.html", context)

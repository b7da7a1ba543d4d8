"""The board, and each ticket's page."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from memories.models import Kind
from memories.review.models import with_concerns
from memories.teamwork.models import Priority, State, Ticket, Type
from memories.teamwork.tickets import actions, queries
from memories.teamwork.views import render_live
from memories.validation.drafts import TITLE_LIMIT
from memories.views.editor import OUTCOMES
from memories.views.forms import RepoField, area, line
from workspaces.auth.access import MemberRequest, back, requires
from workspaces.errors import Refusal
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.seen import EditForm
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

MOST_SHOWN = 100
DONE_SHOWN = 15
FILTERS = ("q", "assignee", "priority", "repo", "domain")


# Forms only collect. The actions check what was typed, by the same rules as for agents.


def assignee_choices(actor: Actor) -> list[tuple[str, str]]:
    members = [(member.user.email, str(member.user)) for member in queries.candidates(actor)]
    return [(queries.NOBODY, "Nobody"), *members]


class TicketForm(forms.Form):
    title = forms.CharField(widget=line("What is to be done", autofocus=True, maxlength=TITLE_LIMIT))
    body = forms.CharField(
        label="Description",
        required=False,
        strip=False,
        widget=area(8, "What whoever takes it needs to know. Markdown works."),
    )
    type = forms.ChoiceField(choices=Type.choices, initial=Type.TASK)
    repo = RepoField(required=False, widget=line("owner/name"))


class EditTicketForm(EditForm, TicketForm):
    pass


class NewTicketForm(TicketForm):
    priority = forms.ChoiceField(choices=Priority.choices, initial=Priority.MEDIUM)

    def __init__(self, *args: Any, actor: Actor, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["assignee"] = forms.ChoiceField(choices=assignee_choices(actor), required=False)
        if len(actor.domains) > 1:
            domains = [(domain.slug, domain.name) for domain in actor.domains.values()]
            self.fields["domain"] = forms.ChoiceField(
                choices=[("", "By its repository"), *domains], required=False
            )


class ProgressForm(EditForm):
    """All that can be changed on a ticket's page, so that one press saves it all."""

    state = forms.ChoiceField(choices=State.choices)
    priority = forms.ChoiceField(choices=Priority.choices)
    comment = forms.CharField(required=False, strip=False, widget=area(3, "For whoever works on it next"))
    memories = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, *, ticket: Ticket, actor: Actor) -> None:
        choices = assignee_choices(actor)
        holder = actor.workspace.memberships.filter(Q(user_id=ticket.assignee_id)).first()
        assignee = holder.user.email if holder else queries.NOBODY
        if ticket.assignee_id and assignee not in dict(choices[1:]):
            # A service key, or someone who has since left.
            assignee = str(ticket.assignee_id)
            choices.insert(0, (assignee, ticket.assignee_name))
        super().__init__(
            data, initial={"state": ticket.state, "priority": ticket.priority, "assignee": assignee}
        )
        self.fields["assignee"] = forms.ChoiceField(choices=choices)
        for menu in self.menus:
            menu.field.widget.attrs |= {
                "form": "progress",
                "class": "small grow",
                "aria-label": menu.label,
                "data-reveals": True,
            }

    @property
    def menus(self) -> list[forms.BoundField]:
        return [self["state"], self["priority"], self["assignee"]]


class TicketMemoryForm(forms.Form):
    title = forms.CharField(
        widget=line("What you learned, in one line", autofocus=True, maxlength=TITLE_LIMIT)
    )
    body = forms.CharField(
        strip=False, widget=area(6, "What a teammate's agent should know. Markdown works.")
    )
    why = forms.CharField(required=False, widget=area(2, "The reason or the evidence"))
    kind = forms.ChoiceField(choices=Kind.choices, initial=Kind.FIX)


@dataclass(frozen=True)
class Column:
    state: State
    tickets: list[Ticket]
    total: int


@requires(Role.VIEWER)
def board(request: MemberRequest) -> HttpResponse:
    return _render(request)


@requires(Role.MEMBER)
@require_POST
def move(request: MemberRequest, ticket_id: str) -> HttpResponseBase:
    ticket = queries.find(ticket_id)
    state, seen = request.POST.get("state"), request.GET.get("seen", "")
    try:
        changed = actions.move_ticket(ticket, state, actor=request.actor, seen=seen)
    except Refusal as refusal:
        if not request.htmx:
            raise
        return _render(request, refusal=str(refusal))
    if changed.was_closed:
        next_page = reverse("record_from_ticket", args=[request.actor.workspace.slug, ticket])
        return HttpResponseClientRedirect(next_page) if request.htmx else redirect(next_page)
    return _render(request, moved=ticket) if request.htmx else back(request)


def _render(request: MemberRequest, **news: Any) -> HttpResponse:
    chosen = {name: request.GET[name] for name in FILTERS if request.GET.get(name)}
    columns = _columns(queries.matching(chosen, actor=request.actor))
    context = {
        "actor": request.actor,
        "columns": columns,
        "is_empty": not any(column.total for column in columns),
        "states": list(State),
        "chosen": chosen,
        "query": urlencode(chosen),
        "selects": lambda: _selects(request),
        "live_url": reverse("board", args=[request.actor.workspace.slug]) + f"?{urlencode(chosen)}",
    }
    return render_live(request, "teamwork/board.html", "teamwork/_board.html", context | news)


def _columns(tickets: QuerySet[Ticket]) -> list[Column]:
    totals: dict[str, int] = dict(tickets.order_by().values_list("state").annotate(Count("pk")))
    shown = {state: tickets.filter(state=state)[:MOST_SHOWN] for state in State}
    shown[State.DONE] = tickets.filter(state=State.DONE).order_by("-closed_at")[:DONE_SHOWN]
    return [Column(state, list(shown[state]), totals.get(state, 0)) for state in State]


def _selects(request: MemberRequest) -> list[dict[str, Any]]:
    repos = Ticket.objects.exclude(repo="").values_list("repo", "repo").distinct().order_by("repo")
    domains = [(domain.slug, domain.name) for domain in request.actor.domains.values()]
    options: dict[str, tuple[str, list[Any]]] = {
        "assignee": ("Any assignee", [("me", "Me"), *assignee_choices(request.actor)]),
        "priority": ("Any priority", Priority.choices),
        "repo": ("Any repository", list(repos)),
        "domain": ("Any domain", domains if len(domains) > 1 else []),
    }
    return [
        {"name": name, "any": label, "options": choices, "value": request.GET.get(name, "")}
        for name, (label, choices) in options.items()
        if choices
    ]


# One ticket: reading, filing, changing and closing it.


@requires(Role.VIEWER)
def ticket_page(request: MemberRequest, ticket_id: str) -> HttpResponse:
    ticket = queries.find(ticket_id)
    return _show(request, ticket, ProgressForm(None, ticket=ticket, actor=request.actor))


@requires(Role.MEMBER)
def new_ticket(request: MemberRequest) -> HttpResponse:
    form = NewTicketForm(request.POST or None, actor=request.actor)
    if form.is_valid():
        with refusals_on(form):
            return _done(request, actions.file_ticket(form.cleaned_data, actor=request.actor), "is filed")
    return render(request, "teamwork/ticket_form.html", {"form": form})


@requires(Role.MEMBER)
def edit_ticket(request: MemberRequest, ticket_id: str) -> HttpResponse:
    with _lock_if_posted(request):
        ticket = queries.find(ticket_id)
        form = EditTicketForm(request.POST or None, initial=vars(ticket).copy())
        if form.is_valid():
            with refusals_on(form):
                return _save(request, ticket, form.changes)
    return render(request, "teamwork/ticket_form.html", {"form": form, "ticket": ticket})


@requires(Role.MEMBER)
def change(request: MemberRequest, ticket_id: str) -> HttpResponse:
    sent = request.POST.dict() | ({"state": State.DONE} if "close" in request.POST else {})
    with _lock_if_posted(request):
        ticket = queries.find(ticket_id)
        form = ProgressForm(sent or None, ticket=ticket, actor=request.actor)
        if form.is_valid():
            linked = {"memories": link} if (link := form.cleaned_data["memories"]) else {}
            with refusals_on(form):
                return _save(request, ticket, form.changes | linked)
    return _show(request, queries.find(ticket_id), form)


@requires(Role.MEMBER)
@require_POST
def claim(request: MemberRequest, ticket_id: str) -> HttpResponse:
    return _done(request, actions.claim_ticket(queries.find(ticket_id), {}, actor=request.actor), "is yours")


@requires(Role.MEMBER)
def record_memory(request: MemberRequest, ticket_id: str) -> HttpResponse:
    ticket, form = queries.find(ticket_id), TicketMemoryForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            learned = actions.learn_from(ticket, form.cleaned_data, actor=request.actor)
            messages.success(request, " ".join([OUTCOMES[learned.outcome], *learned.notices]))
            return redirect(ticket)
    return render(request, "teamwork/record_memory.html", {"form": form, "ticket": ticket})


@requires(Role.MEMBER)
@require_POST
def unlink(request: MemberRequest, ticket_id: str, short_id: str) -> HttpResponse:
    ticket = queries.find(ticket_id)
    actions.unlink(ticket, short_id, actor=request.actor)
    return _done(request, actions.Changed(ticket), f"no longer links {short_id}")


@requires(Role.MEMBER)
@require_POST
def erase(request: MemberRequest, ticket_id: str) -> HttpResponse:
    ticket = queries.find(ticket_id)
    actions.erase_ticket(ticket, actor=request.actor, seen=request.POST.get("seen", ""))
    messages.success(request, f"{ticket} is erased.")
    return redirect("board", request.actor.workspace.slug)


def _done(request: MemberRequest, changed: actions.Changed, news: str = "is saved") -> HttpResponse:
    if changed.was_closed:
        return redirect("record_from_ticket", request.actor.workspace.slug, changed.ticket)
    messages.success(request, " ".join([f"{changed.ticket} {news}.", *changed.notices]))
    return redirect(changed.ticket)


def _lock_if_posted(request: MemberRequest) -> AbstractContextManager[None]:
    """No agent may write between merging the form with the ticket and saving it."""
    return scope.changing() if request.POST else nullcontext()


def _save(request: MemberRequest, ticket: Ticket, changes: dict[str, Any]) -> HttpResponse:
    if not changes:
        messages.info(request, "Nothing was changed.")
        return redirect(ticket)
    news = "has your comment" if list(changes) == ["comment"] else "is saved"
    return _done(request, actions.change_ticket(ticket, changes, actor=request.actor), news)


def _show(request: MemberRequest, ticket: Ticket, form: ProgressForm) -> HttpResponse:
    context = {
        "ticket": ticket,
        "form": form,
        "seen": actions.seen_token(ticket),
        "memories": with_concerns(ticket.memories),
        "may_claim": actions.may_claim(ticket, request.actor),
        "may_erase": actions.may_erase(ticket, request.actor),
    }
    return render(request, "teamwork/ticket.html", context)

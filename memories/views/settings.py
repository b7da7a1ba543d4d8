"""The settings that concern content: the audit trail, residency and withdrawals."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from memories.actions.undo import WITHDRAWAL
from memories.embeddings.settings import ENDPOINTS, chosen
from memories.models import Event
from memories.review.models import Decision
from memories.review.views import announce
from memories.teamwork.withdraw import coverage, withdraw
from memories.views.downloads import as_csv
from memories.views.forms import DateInput, WithdrawalForm, line, previewed
from workspaces.auth.access import MemberRequest, requires
from workspaces.forms import refusals_on
from workspaces.models import Role, User
from workspaces.tenancy import regions, scope
from workspaces.tenancy.actors import Actor

PAGE = 100
WHOLE = r"(^|\s)({})($|[\s:,])"
HEADINGS = ("when", "who", "key", "action", "subject")

SHOWN = 10


# The audit trail. Each plane keeps its own, and this page shows either in the same columns.


@dataclass(frozen=True)
class Trail:
    rows: QuerySet[Any]
    who: str
    subject: str
    who_id: str

    def filtered(self, wanted: dict[str, Any]) -> QuerySet[Any]:
        lookups = {"action": "action", "since": "created_at__date__gte", "until": "created_at__date__lte"}
        rows = self.rows.filter(
            **{lookup: wanted[name] for name, lookup in lookups.items() if wanted.get(name)}
        )
        if words := wanted.get("q"):
            columns = {f"{column}__icontains": words for column in (self.who, "key_name", self.subject)}
            found = Q(**columns, _connector=Q.OR)
            # One trail names people by their address, and the other by the name that they then had.
            if people := dict(_people_called(words)):
                addresses = WHOLE.format("|".join(map(re.escape, people.values())))
                found |= Q(**{f"{self.who_id}__in": people.keys()}) | Q(
                    **{f"{self.subject}__regex": addresses}
                )
            rows = rows.filter(found)
        return rows

    def table(self, wanted: dict[str, Any]) -> QuerySet[Any]:
        return self.filtered(wanted).values_list("created_at", self.who, "key_name", "action", self.subject)

    def actions(self) -> list[str]:
        return list(self.rows.order_by("action").values_list("action", flat=True).distinct())


def trail_of(name: str, actor: Actor) -> Trail:
    if name == "memories":
        return Trail(Event.objects.all(), "author_name", "short_id", "author_id")
    return Trail(actor.workspace.audit.all(), "actor_name", "subject", "actor_id")


def _people_called(words: str) -> list[tuple[UUID, str]]:
    """Of those who are in the workspace, or have been."""
    workspace = scope.current().workspace
    parted = workspace.audit.filter(action__in=["member.removed", "member.left"]).values("subject")
    people = User.objects.filter(Q(pk__in=workspace.memberships.values("user")) | Q(email__in=parted))
    return list(
        people.filter(Q(name__icontains=words) | Q(email__icontains=words)).values_list("pk", "email")
    )


class AuditFilter(forms.Form):
    q = forms.CharField(label="Person, key or subject", required=False, widget=line(""))
    action = forms.ChoiceField(required=False)
    since = forms.DateField(label="From", required=False, widget=DateInput)
    until = forms.DateField(label="To", required=False, widget=DateInput)

    def __init__(self, *args: Any, actions: list[str]) -> None:
        super().__init__(*args)
        self.fields["action"] = forms.ChoiceField(
            required=False, choices=[("", "Any"), *((a, a) for a in actions)]
        )


@requires(Role.ADMIN)
def audit(request: MemberRequest) -> HttpResponse:
    is_curating = request.GET.get("trail") == "memories"
    trail = trail_of(request.GET.get("trail", ""), request.actor)
    form = AuditFilter(request.GET, actions=trail.actions())
    rows = trail.table(form.cleaned_data) if form.is_valid() else trail.rows.none()
    if request.GET.get("format") == "csv" and form.is_valid():
        return as_csv(f"audit-{timezone.localdate()}", HEADINGS, rows.iterator())
    page = Paginator(rows, PAGE).get_page(request.GET.get("page"))
    return render(request, "memories/audit.html", {"form": form, "page": page, "is_curating": is_curating})


@requires(Role.ADMIN)
def residency(request: MemberRequest) -> HttpResponse:
    region, encoder = scope.region(), chosen()
    context = {
        "actor": request.actor,
        "region": region,
        "encoder": encoder,
        "encoder_host": encoder.provider and urlsplit(encoder.url or ENDPOINTS[encoder.provider]).hostname,
        "neighbours": [other for other in regions.here() if other != region],
    }
    return render(request, "workspaces/residency.html", context)


@requires(Role.ADMIN)
def withdrawals(request: MemberRequest) -> HttpResponse:
    """GET shows what would be withdrawn, and POST does it."""
    form = WithdrawalForm(request.POST or request.GET or None, actor=request.actor)
    if "preview" in request.POST:
        return previewed(request, form)
    writer = form.chosen() if form.is_valid() else None
    if writer and request.method == "POST":
        with refusals_on(form):
            decision = withdraw(writer, actor=request.actor, seen=request.POST.get("seen", ""))
            announce(request, decision, request.path)
            return redirect(request.path)
    context = {
        "form": form,
        "coverage": coverage(writer, actor=request.actor) if writer else None,
        "writer": writer,
        "examples": writer.memories().order_by("-created_at")[:SHOWN] if writer else [],
        "past": Decision.objects.filter(kind=WITHDRAWAL)
        .order_by("-created_at")
        .defer("before", "after")[:50],
    }
    return render(request, "memories/withdrawals.html", context)

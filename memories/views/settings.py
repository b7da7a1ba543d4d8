"""The settings that concern content: the audit trail, residency and withdrawals."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from memories.actions.trail import trail_of
from memories.actions.undo import WITHDRAWAL
from memories.embeddings.settings import ENDPOINTS, chosen
from memories.review.models import Decision
from memories.review.views import announce
from memories.teamwork.withdraw import coverage, withdraw
from memories.views.downloads import as_csv
from memories.views.forms import DateInput, WithdrawalForm, line, previewed
from workspaces.auth.access import MemberRequest, requires
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.tenancy import regions, scope
from workspaces.tenancy.sharing import heavy

PAGE = 100
HEADINGS = ("when", "who", "key", "action", "subject")

SHOWN = 10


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


@heavy("POST")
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

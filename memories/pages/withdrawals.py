from django.http import HttpResponse
from django.shortcuts import redirect, render

from memories.actions.undoing import WITHDRAWAL
from memories.models import Decision
from memories.pages.decisions import announce
from memories.pages.forms import WithdrawalForm, previewed
from memories.teamwork.tickets.withdrawing import coverage, withdraw
from workspaces.access import MemberRequest, requires
from workspaces.forms import refusals_on
from workspaces.models import Role

SHOWN = 10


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

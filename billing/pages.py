"""The owner's pages. The main one reads only our own copy, so it opens while Stripe is away."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from billing import gateway
from billing.actions import buying, changing, limits, syncing
from billing.alerts import alerts_for
from billing.forms import OrderForm
from billing.models import PAID_UP
from billing.terms import terms_of
from workspaces.access import MemberRequest, requires
from workspaces.actions.seats import count_seats
from workspaces.forms import refusals_on
from workspaces.models import Role

PAGE = 15
HISTORY = ("plan.changed", "seats.limited", "member.added", "member.removed", "member.left")


@requires(Role.OWNER)
def billing(request: MemberRequest) -> HttpResponse:
    return _overview(request)


@requires(Role.OWNER)
@require_POST
def checkout(request: MemberRequest) -> HttpResponseBase:
    form = OrderForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            return _leave(request, buying.start_checkout(**form.cleaned_data, actor=request.actor))
    return _overview(request, form)


@requires(Role.OWNER)
def change(request: MemberRequest) -> HttpResponse:
    if request.method == "POST":
        return _confirm(request)
    form = OrderForm(request.GET)
    if form.is_valid():
        with refusals_on(form):
            context = {
                "quote": changing.quote_change(**form.cleaned_data, actor=request.actor),
                "account": limits.account_of(request.actor.workspace),
                "memories": limits.count_memories(request.actor.workspace),
            }
            return render(request, "billing/change.html", context)
    return _overview(request, form)


@requires(Role.OWNER)
@require_POST
def portal(request: MemberRequest) -> HttpResponseBase:
    return _leave(request, buying.open_portal(actor=request.actor))


@requires(Role.OWNER)
def come_back(request: MemberRequest) -> HttpResponse:
    """Arriving here proves nothing. It only asks Stripe now, in case the webhook is slower than the owner."""
    workspace = request.actor.workspace
    try:
        if gateway.is_configured():
            syncing.sync_account(limits.account_of(workspace).pk)
    except gateway.Failed:
        messages.error(request, "Stripe could not be asked just now. What you did there will show here soon.")
    return redirect("billing", workspace.slug)


def _confirm(request: MemberRequest) -> HttpResponse:
    if changing.change_subscription(request.POST.get("quote", ""), actor=request.actor):
        messages.success(request, "The subscription is changed.")
    else:
        messages.error(request, "The payment did not go through, so nothing has changed yet.")
    return redirect("billing", request.actor.workspace.slug)


def _overview(request: MemberRequest, refused: OrderForm | None = None) -> HttpResponse:
    workspace = request.actor.workspace
    account = limits.account_of(workspace)
    if not (gateway.is_configured() or account.applied):
        return redirect("general", workspace.slug)
    account.memories = limits.count_memories(workspace)
    invoices = list(account.invoices.all()) if gateway.is_configured() else []
    payable = (one for one in invoices if one.status == "open" and one.url)
    context = {
        "account": account,
        "terms": terms_of(account),
        "alerts": alerts_for(account, workspace),
        "seats": count_seats(workspace),
        "fewest": buying.fewest_seats(workspace),
        "plans": buying.plans_for(account) if account.status in PAID_UP or not account.is_subscribed else [],
        "refused": refused,
        "has_portal": gateway.is_configured() and bool(account.status),
        "invoices": invoices,
        # Paying for a subscription that has ended does not bring it back, so the page does not urge it.
        "open_invoice": next(payable, None) if account.is_subscribed else None,
        "page": Paginator(workspace.audit.filter(action__in=HISTORY), PAGE).get_page(request.GET.get("page")),
    }
    response = render(request, "billing/billing.html", context)
    if refused:
        # The address of a refused order is not one to reload or to come back to.
        response["HX-Push-Url"] = "false"
    return response


def _leave(request: MemberRequest, url: str) -> HttpResponseBase:
    """Not by a redirect: htmx cannot follow one to another site, and `form-action` forbids a form to."""
    if request.htmx:
        return HttpResponseClientRedirect(url)
    return render(request, "billing/leaving.html", {"url": url})

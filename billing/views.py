"""The owner's pages, and Stripe's webhook."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from billing import gateway
from billing.actions import checkout, plans, sync
from billing.alerts import alerts_for
from billing.models import MOST_SEATS, PAID_UP, Account, Plan, terms_of
from workspaces.actions.seats import count_seats
from workspaces.auth.access import MemberRequest, Rule, declare, done, requires
from workspaces.errors import Invalid
from workspaces.forms import refusals_on
from workspaces.models import Role

PAGE = 15
HISTORY = ("plan.changed", "seats.limited", "member.added", "member.removed", "member.left")


class OrderForm(forms.Form):
    plan = forms.ModelChoiceField(Plan.objects.all())
    seats = forms.IntegerField(min_value=1, max_value=MOST_SEATS)


@requires(Role.OWNER)
def billing(request: MemberRequest) -> HttpResponse:
    """Reads only our own copy, so it opens while Stripe is away."""
    return _overview(request)


@requires(Role.OWNER)
@require_POST
def buy(request: MemberRequest) -> HttpResponseBase:
    form = OrderForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            return _leave(request, checkout.start_checkout(**form.cleaned_data, actor=request.actor))
    return _overview(request, form)


@requires(Role.OWNER)
def change(request: MemberRequest) -> HttpResponse:
    if request.method == "POST":
        if checkout.change_subscription(request.POST.get("quote", ""), actor=request.actor):
            return done(request, "The subscription is changed.", "billing")
        messages.error(request, "The payment did not go through, so nothing has changed yet.")
        return redirect("billing", request.actor.workspace.slug)
    form = OrderForm(request.GET)
    if form.is_valid():
        with refusals_on(form):
            context = {
                "quote": checkout.quote_change(**form.cleaned_data, actor=request.actor),
                "account": plans.account_of(request.actor.workspace),
                "memories": plans.count_memories(request.actor.workspace),
            }
            return render(request, "billing/change.html", context)
    return _overview(request, form)


@requires(Role.OWNER)
@require_POST
def portal(request: MemberRequest) -> HttpResponseBase:
    return _leave(request, checkout.open_portal(actor=request.actor))


@requires(Role.OWNER)
def come_back(request: MemberRequest) -> HttpResponse:
    """Arriving here proves nothing. It only asks Stripe now, in case the webhook is slower than the owner."""
    workspace = request.actor.workspace
    try:
        if gateway.is_configured():
            sync.sync_account(plans.account_of(workspace).pk)
    except gateway.Failed:
        messages.error(request, "Stripe could not be asked just now. What you did there will show here soon.")
    return redirect("billing", workspace.slug)


def _overview(request: MemberRequest, refused: OrderForm | None = None) -> HttpResponse:
    workspace = request.actor.workspace
    account = plans.account_of(workspace)
    if not (gateway.is_configured() or account.applied):
        return redirect("general", workspace.slug)
    if (memories := plans.count_memories(workspace)) is not None:
        account.memories = memories
    invoices = list(account.invoices.all()) if gateway.is_configured() else []
    payable = (one for one in invoices if one.status == "open" and one.url)
    is_owing = account.is_subscribed and (account.status not in PAID_UP or account.has_pending_change)
    can_choose = account.status in PAID_UP or not account.is_subscribed
    context = {
        "account": account,
        "is_counted": memories is not None,
        "terms": terms_of(account),
        "alerts": alerts_for(account, workspace),
        "seats": count_seats(workspace),
        "fewest": checkout.fewest_seats(workspace),
        "plans": checkout.plans_for(account) if can_choose else [],
        "refused": refused,
        "has_portal": gateway.is_configured() and bool(account.status),
        "invoices": invoices,
        # Paying for a subscription that has ended does not bring it back, so the page does not urge it.
        "open_invoice": next(payable, None) if is_owing else None,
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


@csrf_exempt
@require_POST
def webhook(request: HttpRequest) -> JsonResponse:
    """An event about nobody here is a success, since Stripe switches off a webhook that keeps failing."""
    if not gateway.is_configured():
        return JsonResponse({"detail": "There is no such webhook."}, status=404)
    try:
        customer = gateway.customer_in_event(request.body, request.headers.get("Stripe-Signature", ""))
        if account := Account.objects.exclude(customer_id="").filter(customer_id=customer).first():
            sync.sync_account(account.pk)
    except Invalid as refusal:
        return JsonResponse({"detail": str(refusal)}, status=400)
    except gateway.Failed:
        return JsonResponse({"detail": "The subscription could not be read. Send this again."}, status=503)
    return JsonResponse({"received": True})


declare(webhook, Rule.SIGNATURE)

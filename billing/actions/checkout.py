"""Buying a plan, and changing a subscription. Stripe's own pages grant nothing: only a sync does that."""

from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core import signing
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from billing import gateway
from billing.actions import plans, sync
from billing.models import MOST_SEATS, PAID_UP, Account, Plan, Status
from workspaces.actions.audit import record
from workspaces.actions.seats import count_seats
from workspaces.actions.seats import lock as lock_seats
from workspaces.errors import Conflict, Invalid
from workspaces.models import Role, Workspace
from workspaces.tenancy.actors import Actor

if TYPE_CHECKING:
    from stripe.params.checkout import SessionCreateParams, SessionCreateParamsSubscriptionData

QUOTE_LASTS = timedelta(minutes=30)
OUT_OF_DATE = "That price is out of date, so nothing was changed. Check the new one and confirm again."
UNCONFIRMED = "Stripe took the change, but has not said how its payment went. That will show here soon."
SALT = "billing.quote"


def plans_for(account: Account) -> QuerySet[Plan]:
    """A subscriber keeps a plan that is no longer sold, and Stripe holds a subscription to one currency."""
    if not gateway.is_configured() or account.is_granted:
        return Plan.objects.none()
    priced = Plan.objects.exclude(price_id="")
    if account.is_subscribed and account.plan:
        return priced.filter(Q(is_offered=True) | Q(pk=account.plan.pk), currency=account.plan.currency)
    return priced.filter(is_offered=True)


def fewest_seats(workspace: Workspace) -> int:
    seats = count_seats(workspace)
    return max(seats.used + seats.invited, 1)


def check_order(plan: Plan, seats: int, account: Account, workspace: Workspace) -> None:
    if not plans_for(account).filter(pk=plan.pk).exists():
        raise Conflict(f"The {plan} plan is not on offer to this workspace.")
    if seats < (fewest := fewest_seats(workspace)):
        remedy = "To have fewer, first remove members or revoke invitations."
        raise Invalid(f"Members and open invitations take {fewest:,} of the seats. {remedy}", field="seats")
    if seats > (most := plan.seat_limit or MOST_SEATS):
        raise Invalid(f"The {plan} plan has at most {most:,} seats.", field="seats")


def start_checkout(plan: Plan, seats: int, *, actor: Actor) -> str:
    """Returns where to pay."""
    actor.require(Role.OWNER)
    account = plans.account_of(actor.workspace)
    check_order(plan, seats, account, actor.workspace)
    _ensure_customer(account, actor)
    with transaction.atomic(), gateway.calling() as api:
        account = plans.lock(account.pk)
        # Closed before the sync, so that one paid in another tab is either seen or no longer payable.
        for session in api.checkout.sessions.list({"customer": account.customer_id, "status": "open"}).data:
            if session.client_reference_id == str(actor.workspace.pk):
                api.checkout.sessions.expire(session.id)
        sync.sync(account)
        if not account.is_subscribed:
            record("checkout.started", f"{plan}, seats: {seats}", actor=actor)
            return str(api.checkout.sessions.create(_session(plan, seats, account, actor.workspace)).url)
    raise Conflict("This workspace has a subscription already, so no second one was started.")


def open_portal(*, actor: Actor) -> str:
    """Returns where to change the card and the address, or to cancel."""
    actor.require(Role.OWNER)
    account = plans.account_of(actor.workspace)
    if not account.customer_id:
        raise Conflict("This workspace has never chosen a plan, so there is nothing to manage.")
    with gateway.calling() as api:
        back = _address("billing_return", actor.workspace)
        return api.billing_portal.sessions.create({"customer": account.customer_id, "return_url": back}).url


@transaction.atomic
def _ensure_customer(account: Account, actor: Actor) -> None:
    """Committed before any Checkout exists, so that every event finds its workspace."""
    account = plans.lock(account.pk)
    if account.customer_id:
        return
    with gateway.calling() as api:
        account.customer_id = api.customers.create(
            {
                "name": actor.workspace.name,
                "email": actor.user.email if actor.user else "",
                "metadata": {sync.WORKSPACE: str(actor.workspace.pk)},
            }
        ).id
    account.save(update_fields=["customer_id"])


def _session(plan: Plan, seats: int, account: Account, workspace: Workspace) -> "SessionCreateParams":
    subscription: SessionCreateParamsSubscriptionData = {"metadata": {sync.WORKSPACE: str(workspace.pk)}}
    if plan.trial_days and not account.has_subscribed:
        subscription["trial_period_days"] = plan.trial_days
    return {
        "mode": "subscription",
        "customer": account.customer_id,
        "client_reference_id": str(workspace.pk),
        "line_items": [{"price": plan.price_id, "quantity": seats}],
        "subscription_data": subscription,
        "allow_promotion_codes": True,
        "success_url": _address("billing_return", workspace),
        "cancel_url": _address("billing", workspace),
    }


def _address(route: str, workspace: Workspace) -> str:
    return settings.SITE_URL + reverse(route, args=[workspace.slug])


@dataclass(frozen=True)
class Quote:
    plan: Plan
    seats: int
    # Confirms this change and no other. It is signed, since a date of the owner's choosing would earn credit.
    token: str
    due_now: int = 0
    credit: int = 0

    @property
    def recurring(self) -> int:
        return self.plan.amount * self.seats


def quote_change(plan: Plan, seats: int, *, actor: Actor) -> Quote:
    actor.require(Role.OWNER)
    account, at = plans.account_of(actor.workspace), int(timezone.now().timestamp())
    _check_change(plan, seats, account, actor.workspace)
    token = signing.dumps([str(plan.pk), seats, at, _cost_basis(account)], salt=SALT)
    if account.status == Status.TRIALING:
        return Quote(plan, seats, token)
    with gateway.calling() as api:
        change = _change(plan, seats, account, at)
        preview = api.invoices.create_preview(
            {"subscription": account.subscription_id, "subscription_details": change}
        )
    return Quote(plan, seats, token, due_now=preview.amount_due, credit=max(-preview.total, 0))


def change_subscription(token: str, *, actor: Actor) -> bool:
    """Returns whether it took effect. If not, its invoice is open, and paying that completes it."""
    actor.require(Role.OWNER)
    try:
        plan_id, seats, quoted_at, seen = signing.loads(token, salt=SALT, max_age=QUOTE_LASTS)
    except signing.BadSignature:
        raise Conflict(OUT_OF_DATE) from None
    plan = Plan.objects.get(pk=plan_id)
    account = plans.account_of(actor.workspace)
    sync.sync_account(account.pk)
    with transaction.atomic(), gateway.calling() as api:
        account = plans.lock(account.pk)
        # Nobody joins between the count of seats and their being lowered.
        _check_change(plan, seats, account, lock_seats(actor.workspace))
        if seen != _cost_basis(account):
            raise Conflict(OUT_OF_DATE)
        gateway.change_subscription(api, account.subscription_id, _change(plan, seats, account, quoted_at))
        try:
            sync.sync(account, actor=actor)
        except gateway.Failed as failure:
            # Its own words would say that nothing has happened, and the card may have been charged.
            raise Conflict(UNCONFIRMED) from failure
    return not account.has_pending_change


def _change(plan: Plan, seats: int, account: Account, at: int) -> Any:
    """The same for the preview and the update, so that the owner pays what was quoted."""
    return {
        "items": [{"id": account.item_id, "price": plan.price_id, "quantity": seats}],
        "proration_behavior": "always_invoice",
        "proration_date": at,
    }


def _cost_basis(account: Account) -> str:
    """What the cost of a change depends on, besides the time. The invoice lets a quote serve only once."""
    invoice = account.invoices.values_list("pk", flat=True).first()
    period_end = account.period_end and account.period_end.timestamp()
    return f"{account.item_id} {account.status} {account.plan_id} {account.seats} {period_end} {invoice}"


def _check_change(plan: Plan, seats: int, account: Account, workspace: Workspace) -> None:
    if not account.is_subscribed:
        raise Conflict("This workspace has no subscription to change. Choose a plan first.")
    if account.status not in PAID_UP:
        raise Conflict("The subscription can be changed once its open invoice is paid.")
    if (account.plan, account.seats) == (plan, seats):
        raise Invalid("The workspace has that plan and those seats already.", field="seats")
    check_order(plan, seats, account, workspace)

"""Changing the seats or the plan of a subscription, at a price that the owner has seen."""

from dataclasses import dataclass
from datetime import timedelta

from django.core import signing
from django.db import transaction
from django.utils import timezone

from billing import gateway
from billing.actions import limits, syncing
from billing.actions.buying import check_order
from billing.models import PAID_UP, Account, Plan, Status
from workspaces.actions.seats import lock as lock_seats
from workspaces.actors import Actor
from workspaces.errors import Clash, Invalid
from workspaces.models import Role, Workspace

QUOTE_LASTS = timedelta(minutes=30)
OUT_OF_DATE = "That price is out of date, so nothing was changed. Check the new one and confirm again."
UNCONFIRMED = "Stripe took the change, but has not said how its payment went. That will show here soon."
SALT = "billing.quote"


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
    account, at = limits.account_of(actor.workspace), int(timezone.now().timestamp())
    _check_change(plan, seats, account, actor.workspace)
    token = signing.dumps([str(plan.pk), seats, at, _holding(account)], salt=SALT)
    if account.status == Status.TRIALING:
        return Quote(plan, seats, token)
    with gateway.calling() as api:
        preview = api.invoices.create_preview(
            {
                "subscription": account.subscription_id,
                "subscription_details": {
                    "items": [{"id": account.item_id, "price": plan.price_id, "quantity": seats}],
                    "proration_behavior": "always_invoice",
                    "proration_date": at,
                },
            }
        )
    return Quote(plan, seats, token, due_now=preview.amount_due, credit=max(-preview.total, 0))


def change_subscription(token: str, *, actor: Actor) -> bool:
    """Returns whether it took effect. If not, its invoice is open, and paying that completes it."""
    actor.require(Role.OWNER)
    plan, seats, quoted_at, seen = _read(token)
    account = limits.account_of(actor.workspace)
    syncing.sync_account(account.pk)
    with transaction.atomic(), gateway.calling() as api:
        account = limits.lock(account.pk)
        # Nobody joins between the count of seats and their being lowered.
        _check_change(plan, seats, account, lock_seats(actor.workspace))
        if seen != _holding(account):
            raise Clash(OUT_OF_DATE)
        gateway.change_subscription(
            api,
            account.subscription_id,
            {
                "items": [{"id": account.item_id, "price": plan.price_id, "quantity": seats}],
                "proration_behavior": "always_invoice",
                "proration_date": quoted_at,
            },
        )
        try:
            syncing.sync(account, actor=actor)
        except gateway.Failed as failure:
            # Its own words would say that nothing has happened, and the card may have been charged.
            raise Clash(UNCONFIRMED) from failure
    return not account.has_pending_change


def _read(token: str) -> tuple[Plan, int, int, str]:
    try:
        plan_id, seats, quoted_at, seen = signing.loads(token, salt=SALT, max_age=QUOTE_LASTS)
    except signing.BadSignature:
        raise Clash(OUT_OF_DATE) from None
    return Plan.objects.get(pk=plan_id), seats, quoted_at, seen


def _holding(account: Account) -> str:
    """What the cost of a change depends on, besides the time. The invoice lets a quote serve only once."""
    invoice = account.invoices.values_list("pk", flat=True).first()
    period_end = account.period_end and account.period_end.timestamp()
    return f"{account.item_id} {account.status} {account.plan_id} {account.seats} {period_end} {invoice}"


def _check_change(plan: Plan, seats: int, account: Account, workspace: Workspace) -> None:
    if not account.is_subscribed:
        raise Clash("This workspace has no subscription to change. Choose a plan first.")
    if account.status not in PAID_UP:
        raise Clash("The subscription can be changed once its open invoice is paid.")
    if (account.plan, account.seats) == (plan, seats):
        raise Invalid("The workspace has that plan and those seats already.", field="seats")
    check_order(plan, seats, account, workspace)

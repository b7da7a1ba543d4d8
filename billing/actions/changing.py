"""Changing the seats or the plan of a subscription, at a price that the owner has seen."""

from dataclasses import dataclass
from datetime import timedelta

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


@dataclass(frozen=True)
class Quote:
    plan: Plan
    seats: int
    # The second from which the change is prorated. Confirming with it gives the amounts that were shown.
    at: int
    due_now: int = 0
    credit: int = 0

    @property
    def recurring(self) -> int:
        return self.plan.amount * self.seats


def quote_change(plan: Plan, seats: int, *, actor: Actor) -> Quote:
    actor.require(Role.OWNER)
    account, at = limits.account_of(actor.workspace), int(timezone.now().timestamp())
    _check_change(plan, seats, account, actor.workspace)
    if account.status == Status.TRIALING:
        return Quote(plan, seats, at)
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
    return Quote(plan, seats, at, due_now=preview.amount_due, credit=max(-preview.total, 0))


def change_subscription(plan: Plan, seats: int, quoted_at: int, seen: str, *, actor: Actor) -> bool:
    """Returns whether it took effect. If not, its invoice is open, and paying that completes it."""
    actor.require(Role.OWNER)
    if not 0 <= timezone.now().timestamp() - quoted_at <= QUOTE_LASTS.total_seconds():
        raise Clash(OUT_OF_DATE)
    account = limits.account_of(actor.workspace)
    syncing.sync_account(account.pk)
    with transaction.atomic(), gateway.calling() as api:
        account = limits.lock(account.pk)
        # Nobody joins between the count of seats and their being lowered.
        _check_change(plan, seats, account, lock_seats(actor.workspace))
        if seen != account.holding:
            raise Clash(OUT_OF_DATE)
        api.subscriptions.update(
            account.subscription_id,
            {
                "items": [{"id": account.item_id, "price": plan.price_id, "quantity": seats}],
                "proration_behavior": "always_invoice",
                "proration_date": quoted_at,
                "payment_behavior": "pending_if_incomplete",
            },
        )
        syncing.sync(account, actor=actor)
    return not account.has_pending_change


def _check_change(plan: Plan, seats: int, account: Account, workspace: Workspace) -> None:
    if not account.is_subscribed:
        raise Clash("This workspace has no subscription to change. Choose a plan first.")
    if account.status not in PAID_UP:
        raise Clash("The subscription can be changed once its open invoice is paid.")
    if (account.plan, account.seats) == (plan, seats):
        raise Invalid("The workspace has that plan and those seats already.", field="seats")
    check_order(plan, seats, account, workspace)

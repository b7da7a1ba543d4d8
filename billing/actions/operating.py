"""What the operator does: define plans, set one by hand, and let go of a customer that Stripe has lost."""

from datetime import date

from celery import signature
from django.db import transaction

from billing import gateway
from billing.actions import limits
from billing.models import Account, Plan
from workspaces.actions.audit import operator_label, record
from workspaces.actors import Actor
from workspaces.background import after_commit
from workspaces.errors import Clash, Invalid
from workspaces.models import AuditEntry, User

FROM_STRIPE = (
    *("customer_id", "subscription_id", "item_id", "status", "plan", "seats", "period_end", "ends_at"),
    *("unpaid_since", "has_pending_change", "has_subscribed", "checked_at", "failure"),
)


def read_price(price_id: str) -> dict[str, object]:
    """The fields of a plan that come from its price."""
    with gateway.calling() as api:
        price = api.prices.retrieve(price_id)
    recurring = price.recurring
    is_by_the_seat = price.billing_scheme == "per_unit" and not price.transform_quantity
    if not (recurring and recurring.usage_type == "licensed" and is_by_the_seat) or price.unit_amount is None:
        raise Invalid("Use a recurring price with one amount for each unit: not tiered, packaged or metered.")
    if not price.active:
        raise Invalid("That price is archived at Stripe.")
    count = recurring.interval_count
    period = recurring.interval if count == 1 else f"{count} {recurring.interval}s"
    return {"amount": price.unit_amount, "currency": price.currency, "period": period}


@transaction.atomic
def save_plan(plan: Plan, *, operator: User) -> None:
    """The worker takes its limits to the workspaces that have it."""
    plan.save()
    AuditEntry.objects.create(
        action="plan.saved", subject=plan.name, actor_id=operator.pk, actor_name=operator_label(operator)
    )
    after_commit(signature("billing.tasks.apply_plans"))


@transaction.atomic
def grant_plan(
    plan: Plan | None, *, seats: int | None = None, until: date | None = None, actor: Actor
) -> None:
    """None takes it back."""
    account = limits.lock(limits.account_of(actor.workspace).pk)
    account.granted_plan = plan
    account.granted_seats, account.granted_until = (seats, until) if plan else (None, None)
    record("plan.granted" if plan else "plan.grant_ended", plan or account.applied, actor=actor)
    limits.apply_plan(account, actor=actor)


@transaction.atomic
def forget_customer(*, actor: Actor) -> None:
    """For one that was deleted, or made in a sandbox. Never automatic: a mistaken key looks the same."""
    account = limits.lock(limits.account_of(actor.workspace).pk)
    if not account.customer_id:
        return
    if gateway.knows_customer(account.customer_id):
        raise Clash("Stripe still has this customer, so it is kept.")
    record("customer.forgotten", account.customer_id, actor=actor)
    account.invoices.all().delete()
    for name in FROM_STRIPE:
        setattr(account, name, getattr(Account(), name))
    limits.apply_plan(account, actor=actor)

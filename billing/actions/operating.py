"""What the operator does: define plans, and set one by hand."""

from datetime import date

from celery import signature
from django.db import transaction

from billing import gateway
from billing.actions import limits
from billing.models import Plan
from workspaces.actions.audit import operator_label, record
from workspaces.actors import Actor
from workspaces.background import after_commit
from workspaces.errors import Invalid
from workspaces.models import AuditEntry, User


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

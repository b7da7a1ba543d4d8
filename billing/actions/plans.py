"""Gives a workspace the limits of its plan, and lets the operator define and set plans."""

from contextlib import suppress
from datetime import date, timedelta
from uuid import UUID

from celery import signature
from django.db import transaction
from django.utils import timezone

from billing import gateway
from billing.alerts import alerts_for
from billing.models import Account, Plan, Terms, terms_of
from workspaces import mail
from workspaces.actions import seats
from workspaces.actions.audit import operator_label, record
from workspaces.adapter import get_adapter
from workspaces.errors import Conflict, Invalid
from workspaces.models import AuditEntry, Role, User, Workspace
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.background import after_commit
from workspaces.tenancy.outages import DatabaseAway
from workspaces.tenancy.regions import RegionAway

# A workspace that hovers at a limit is not news each time it crosses.
FORGOTTEN_AFTER = timedelta(days=7)

FROM_STRIPE = (
    *("customer_id", "subscription_id", "item_id", "status", "plan", "seats", "period_end", "ends_at"),
    *("unpaid_since", "has_pending_change", "has_subscribed", "checked_at", "failure"),
)


def account_of(workspace: Workspace) -> Account:
    return Account.objects.get_or_create(workspace=workspace)[0]


def lock(account_id: UUID) -> Account:
    """Whatever changes an account takes this first, and its workspace's lock after."""
    return Account.objects.select_for_update(no_key=True).get(pk=account_id)


def applied_plan(workspace: Workspace) -> str:
    return Account.objects.filter(workspace=workspace).values_list("applied", flat=True).first() or ""


def follow(workspace: Workspace) -> None:
    """A new workspace has its limits at once. Stripe hears of a deleted or restored one from the worker."""
    account, is_new = Account.objects.get_or_create(workspace=workspace)
    if is_new:
        apply_plan(account, actor=Actor.system(workspace))
    elif account.customer_id:
        after_commit(signature("billing.tasks.reconcile_one"), str(account.pk))


def count_memories(workspace: Workspace) -> int | None:
    """None while its region is down, which is no reason not to pay or to change plans."""
    with suppress(RegionAway, DatabaseAway), scope.enter(Actor.system(workspace)):
        return get_adapter().count_memories()
    return None


@transaction.atomic
def refresh(workspace: Workspace) -> None:
    """For what changes with no event: the count of memories, the end of a grace period, a plan's limits."""
    account = lock(account_of(workspace).pk)
    if terms_of(account).memories and (memories := count_memories(workspace)) is not None:
        account.memories = memories
    apply_plan(account, actor=Actor.system(workspace))


def apply_plan(account: Account, *, actor: Actor) -> None:
    """Saves the account, which the caller has locked."""
    terms = terms_of(account)
    if terms.name or account.applied:
        _set_limits(terms, account, actor)
    if actor.workspace.erase_after is None:
        _tell_owners(account, actor.workspace)
    account.save()


def _set_limits(terms: Terms, account: Account, actor: Actor) -> None:
    workspace = actor.workspace
    current = seats.lock(workspace)
    if account.applied != terms.name:
        account.applied = terms.name
        record("plan.changed", terms.name or "no plan", actor=actor)
    seats.impose_seat_limit(terms.seats, actor=actor)
    workspace.seat_limit, workspace.memory_limit = terms.seats, terms.memories
    if current.memory_limit != terms.memories:
        workspace.save(update_fields=["memory_limit"])
        record("memories.limited", terms.memories or "no limit", actor=actor)


def _tell_owners(account: Account, workspace: Workspace) -> None:
    today = timezone.now().date()
    told = {key: day for key, day in account.told.items() if day > str(today - FORGOTTEN_AFTER)}
    alerts = alerts_for(account, workspace)
    owners = workspace.memberships.filter(role=Role.OWNER, user__is_active=True).select_related("user")
    for alert in alerts:
        if alert.key not in account.told:
            context = {"workspace": workspace, "alert": alert}
            for owner in owners:
                mail.write(owner.user.email, f"{workspace}: {alert.heading}", "mail/plan_alert.txt", context)
    account.told = told | {alert.key: str(today) for alert in alerts}


# What the operator does: define plans, set one by hand, and let go of a customer that Stripe has lost.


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
    account = lock(account_of(actor.workspace).pk)
    account.granted_plan = plan
    account.granted_seats, account.granted_until = (seats, until) if plan else (None, None)
    record("plan.granted" if plan else "plan.grant_ended", plan or account.applied, actor=actor)
    apply_plan(account, actor=actor)


@transaction.atomic
def forget_customer(*, actor: Actor) -> None:
    """For one that was deleted, or made in a sandbox. Never automatic: a mistaken key looks the same."""
    account = lock(account_of(actor.workspace).pk)
    if not account.customer_id:
        return
    if gateway.knows_customer(account.customer_id):
        raise Conflict("Stripe still has this customer, so it is kept.")
    record("customer.forgotten", account.customer_id, actor=actor)
    account.invoices.all().delete()
    for name in FROM_STRIPE:
        setattr(account, name, getattr(Account(), name))
    apply_plan(account, actor=actor)

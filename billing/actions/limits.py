"""Gives a workspace the limits of its plan, and tells its owners what they should know."""

from datetime import timedelta
from uuid import UUID

from celery import signature
from django.db import transaction
from django.utils import timezone

from billing.alerts import Alert, alerts_for
from billing.models import Account
from billing.terms import Terms, terms_of
from workspaces import mail, scope
from workspaces.actions import seats
from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.adapter import get_adapter
from workspaces.background import after_commit
from workspaces.models import Role, Workspace

# A workspace that hovers at a limit is not news each time it crosses.
FORGOTTEN_AFTER = timedelta(days=7)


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


def count_memories(workspace: Workspace) -> int:
    with scope.enter(Actor.system(workspace)):
        return get_adapter().count_memories()


@transaction.atomic
def refresh(workspace: Workspace) -> None:
    """For what changes with no event: the count of memories, the end of a grace period, a plan's limits."""
    account = lock(account_of(workspace).pk)
    if terms_of(account).memories:
        account.memories = count_memories(workspace)
    apply_plan(account, actor=Actor.system(workspace))


def apply_plan(account: Account, *, actor: Actor) -> None:
    """Saves the account, which the caller has locked."""
    terms = terms_of(account)
    if terms.name or account.applied:
        _impose(terms, account, actor)
    if actor.workspace.erase_after is None:
        _tell_owners(account, actor.workspace)
    account.save()


def _impose(terms: Terms, account: Account, actor: Actor) -> None:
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
    for alert in alerts:
        if alert.key not in account.told:
            _mail(alert, workspace)
    account.told = told | {alert.key: str(today) for alert in alerts}


def _mail(alert: Alert, workspace: Workspace) -> None:
    context = {"workspace": workspace, "alert": alert}
    for owner in workspace.memberships.filter(role=Role.OWNER, user__is_active=True).select_related("user"):
        mail.write(owner.user.email, f"{workspace}: {alert.heading}", "mail/plan_alert.txt", context)

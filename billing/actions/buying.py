"""Sending an owner to Stripe's own pages. Nothing is granted here: only a sync does that."""

from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse

from billing import gateway
from billing.actions import limits, syncing, tidying
from billing.models import MOST_SEATS, Account, Plan
from workspaces.actions.audit import record
from workspaces.actions.seats import count_seats
from workspaces.actors import Actor
from workspaces.errors import Clash, Invalid
from workspaces.models import Role, Workspace

if TYPE_CHECKING:
    from stripe.params.checkout import SessionCreateParams, SessionCreateParamsSubscriptionData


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
        raise Clash(f"The {plan} plan is not on offer to this workspace.")
    if seats < (fewest := fewest_seats(workspace)):
        remedy = "To have fewer, first remove members or revoke invitations."
        raise Invalid(f"Members and open invitations take {fewest:,} of the seats. {remedy}", field="seats")
    if seats > (most := plan.seat_limit or MOST_SEATS):
        raise Invalid(f"The {plan} plan has at most {most:,} seats.", field="seats")


def start_checkout(plan: Plan, seats: int, *, actor: Actor) -> str:
    """Returns where to pay."""
    actor.require(Role.OWNER)
    account = limits.account_of(actor.workspace)
    check_order(plan, seats, account, actor.workspace)
    _ensure_customer(account, actor)
    with transaction.atomic(), gateway.calling() as api:
        account = limits.lock(account.pk)
        # Closed before the sync, so that one paid in another tab is either seen or no longer payable.
        for session in api.checkout.sessions.list({"customer": account.customer_id, "status": "open"}).data:
            if session.client_reference_id == str(actor.workspace.pk):
                api.checkout.sessions.expire(session.id)
        syncing.sync(account)
        if not account.is_subscribed:
            record("checkout.started", f"{plan}, seats: {seats}", actor=actor)
            return str(api.checkout.sessions.create(_session(plan, seats, account, actor.workspace)).url)
    raise Clash("This workspace has a subscription already, so no second one was started.")


def open_portal(*, actor: Actor) -> str:
    """Returns where to change the card and the address, or to cancel."""
    actor.require(Role.OWNER)
    account = limits.account_of(actor.workspace)
    if not account.customer_id:
        raise Clash("This workspace has never chosen a plan, so there is nothing to manage.")
    with gateway.calling() as api:
        back = _address("billing_return", actor.workspace)
        return api.billing_portal.sessions.create({"customer": account.customer_id, "return_url": back}).url


@transaction.atomic
def _ensure_customer(account: Account, actor: Actor) -> None:
    """Committed before any Checkout exists, so that every event finds its workspace."""
    account = limits.lock(account.pk)
    if account.customer_id:
        return
    with gateway.calling() as api:
        account.customer_id = api.customers.create(
            {
                "name": actor.workspace.name,
                "email": actor.user.email if actor.user else "",
                "metadata": {tidying.WORKSPACE: str(actor.workspace.pk)},
            }
        ).id
    account.save(update_fields=["customer_id"])


def _session(plan: Plan, seats: int, account: Account, workspace: Workspace) -> "SessionCreateParams":
    subscription: SessionCreateParamsSubscriptionData = {"metadata": {tidying.WORKSPACE: str(workspace.pk)}}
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

"""Stops Stripe from charging for what nobody gets: a second subscription, or a deleted workspace."""

from typing import TYPE_CHECKING

from billing.models import PAID_UP, Account, Status
from workspaces.actions.audit import record
from workspaces.actors import Actor

if TYPE_CHECKING:
    from stripe import Subscription
    from stripe._v1_services import V1Services

# Keys in a subscription's metadata. The second tells our cancelling from the owner's, which must stay.
WORKSPACE = "teamlore_workspace"
DELETED = "teamlore_deleted"


def is_ours(subscription: "Subscription") -> bool:
    return WORKSPACE in subscription.metadata


def keep_one(api: "V1Services", running: list["Subscription"], account: Account) -> "Subscription | None":
    """Returns the subscription that counts, as it is afterwards: the oldest that is paid up."""
    if account.workspace is None:
        for subscription in running:
            api.subscriptions.cancel(subscription.id)
    if account.workspace is None or not running:
        return None
    kept, *others = sorted(running, key=lambda one: (one.status not in PAID_UP, one.created, one.id))
    for other in filter(is_ours, others):
        is_paid = other.status == Status.ACTIVE
        api.subscriptions.cancel(other.id, {"prorate": is_paid, "invoice_now": is_paid})
        record("subscription.duplicate_ended", other.id, actor=Actor.system(account.workspace))
    return _wind_down(api, kept) if account.workspace.erase_after else _resume(api, kept)


def _wind_down(api: "V1Services", subscription: "Subscription") -> "Subscription":
    """It stays until its period ends, in case the workspace is restored: cancelling cannot be undone."""
    if subscription.status == Status.INCOMPLETE:
        return api.subscriptions.cancel(subscription.id)
    if subscription.status == Status.PAUSED:
        return subscription
    period_end = subscription["items"].data[0].current_period_end
    if subscription.cancel_at_period_end or (subscription.cancel_at and subscription.cancel_at <= period_end):
        return subscription
    return api.subscriptions.update(
        subscription.id, {"cancel_at_period_end": True, "metadata": {DELETED: "yes"}}
    )


def _resume(api: "V1Services", subscription: "Subscription") -> "Subscription":
    if DELETED not in subscription.metadata:
        return subscription
    return api.subscriptions.update(
        subscription.id, {"cancel_at_period_end": False, "metadata": {DELETED: ""}}
    )

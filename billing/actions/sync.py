"""Keeps our copy of a customer in step with Stripe.

An event only says whom to ask about. The asking and the writing share one lock, so the last write has the
latest answer, however often and in whatever order events come.
"""

from datetime import UTC, datetime
from itertools import takewhile
from typing import TYPE_CHECKING
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from billing import gateway
from billing.actions import plans
from billing.models import OVER, OWING, PAID_UP, Account, Invoice, Plan, Status
from workspaces.actions.audit import record
from workspaces.tenancy.actors import Actor

if TYPE_CHECKING:
    import stripe
    from stripe import Subscription, SubscriptionItem
    from stripe._v1_services import V1Services

# Keys in a subscription's metadata. The second tells our cancelling from the owner's, which must stay.
WORKSPACE = "teamlore_workspace"
DELETED = "teamlore_deleted"

INVOICES_KEPT = 24


def is_ours(subscription: "Subscription") -> bool:
    return WORKSPACE in subscription.metadata


def keep_one(api: "V1Services", running: list["Subscription"], account: Account) -> "Subscription | None":
    """Returns the subscription that counts, as it is afterwards: the oldest that is paid up.

    It stops Stripe from charging for what nobody gets: a second subscription, or a deleted workspace.
    """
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


def sync_account(account_id: UUID) -> None:
    try:
        with transaction.atomic():
            sync(plans.lock(account_id))
    except Account.DoesNotExist:
        return
    except gateway.Failed as failure:
        Account.objects.filter(pk=account_id).update(checked_at=timezone.now(), failure=failure.cause)
        raise


def sync(account: Account, *, actor: Actor | None = None) -> None:
    """The caller has locked the account. With an actor, what changed is recorded as their doing."""
    if not account.customer_id:
        return
    with gateway.calling() as api:
        listed = api.subscriptions.list({"customer": account.customer_id, "status": "all", "limit": 100})
        everything = list(listed.auto_paging_iter())
        # The operator may sell the same customer other things.
        prices = set(Plan.objects.values_list("price_id", flat=True))
        subscriptions = [one for one in everything if is_ours(one) or _item(one).price.id in prices]
        running = keep_one(api, [one for one in subscriptions if one.status not in OVER], account)
        invoices = api.invoices.list({"customer": account.customer_id, "limit": INVOICES_KEPT}).data
    if account.workspace is None:
        account.delete()
        return
    issued = [invoice for invoice in invoices if invoice.status != "draft"]
    if subscription := running or max(subscriptions, key=lambda one: one.created, default=None):
        _copy_subscription(subscription, issued, account)
    else:
        account.status, account.unpaid_since = "", None
    _copy_invoices(issued, account)
    account.has_subscribed |= any(one.status != Status.EXPIRED for one in subscriptions)
    account.checked_at, account.failure = timezone.now(), ""
    plans.apply_plan(account, actor=actor or Actor.system(account.workspace, "Stripe"))


def _item(subscription: "Subscription") -> "SubscriptionItem":
    """The seats, among whatever else the operator has put on the subscription."""
    items = subscription["items"].data
    for_plans = (item for item in items if Plan.objects.filter(price_id=item.price.id).exists())
    return next(for_plans, items[0])


def _copy_subscription(
    subscription: "Subscription", invoices: list["stripe.Invoice"], account: Account
) -> None:
    item = _item(subscription)
    account.subscription_id, account.item_id, account.status = subscription.id, item.id, subscription.status
    account.plan = Plan.objects.filter(price_id=item.price.id).first()
    account.seats = getattr(item, "quantity", None) or 0
    account.period_end = _moment(item.current_period_end)
    end = subscription.ended_at or subscription.cancel_at
    account.ends_at = (
        _moment(end) if end else account.period_end if subscription.cancel_at_period_end else None
    )
    account.has_pending_change = subscription.pending_update is not None
    account.unpaid_since = None
    if subscription.status in OWING:
        account.unpaid_since = _moment(_first_unpaid(invoices, subscription.id) or item.current_period_start)


def _first_unpaid(invoices: list["stripe.Invoice"], subscription_id: str) -> int | None:
    """By Stripe's dates, so that neither a late event nor a second unpaid month stretches the grace."""
    its_own = (one for one in invoices if _subscription_of(one) == subscription_id and one.status != "void")
    unpaid = takewhile(lambda one: one.status != "paid", its_own)
    return min((one.due_date or _issued(one) for one in unpaid), default=None)


def _subscription_of(invoice: "stripe.Invoice") -> object:
    details = invoice.parent.subscription_details if invoice.parent else None
    return details.subscription if details else None


def _copy_invoices(invoices: list["stripe.Invoice"], account: Account) -> None:
    account.invoices.all().delete()
    Invoice.objects.bulk_create(
        Invoice(
            id=invoice.id,
            account=account,
            number=invoice.number or "",
            status=invoice.status or "",
            total=invoice.total,
            currency=invoice.currency,
            issued_at=_moment(_issued(invoice)),
            url=getattr(invoice, "hosted_invoice_url", None) or "",
        )
        for invoice in invoices
    )


def _issued(invoice: "stripe.Invoice") -> int:
    return invoice.status_transitions.finalized_at or invoice.created


def _moment(timestamp: int) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)

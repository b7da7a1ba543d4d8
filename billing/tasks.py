import logging
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.db.models import F, Q
from django.utils import timezone

from billing import gateway
from billing.actions import plans, sync
from billing.models import Account
from workspaces.tenancy.background import workspaces_in

logger = logging.getLogger(__name__)

RECONCILED_EVERY = timedelta(hours=1)
RECONCILED_AT_ONCE = 100


@shared_task
def apply_plans(region: str = "") -> None:
    Account.objects.filter(workspace=None, customer_id="").delete()
    workspaces = workspaces_in(region).filter(erase_after=None)
    if not gateway.is_configured():
        with_plans = Account.objects.filter(~Q(applied="") | Q(granted_plan__isnull=False))
        workspaces = workspaces.filter(pk__in=with_plans.values("workspace"))
    for workspace in workspaces:
        try:
            plans.refresh(workspace)
        except Exception:
            # One region that is away must not hold up the workspaces of the others.
            logger.exception("The plan of workspace %s could not be applied.", workspace.pk)


@shared_task
def reconcile() -> None:
    """Makes up for webhooks that never came, longest unchecked first."""
    if not gateway.is_configured():
        return
    is_stale = Q(checked_at=None) | Q(checked_at__lt=timezone.now() - RECONCILED_EVERY)
    is_still_renewing = Q(workspace__erase_after__isnull=False, ends_at=None) & ~Q(status="")
    due = Account.objects.exclude(customer_id="").filter(is_stale | is_still_renewing)
    for account in due.order_by(F("checked_at").asc(nulls_first=True))[:RECONCILED_AT_ONCE]:
        try:
            sync.sync_account(account.pk)
        except gateway.Unreachable:
            # Waiting for each of the rest would hold the worker for nothing.
            return
        except gateway.Failed:
            continue
        except Exception:
            # It stays first in line, so it would keep every other account from its turn for good.
            logger.exception("Account %s could not be compared with Stripe.", account.pk)


@shared_task
def reconcile_one(account_id: str) -> None:
    with suppress(gateway.Failed):
        sync.sync_account(UUID(account_id))

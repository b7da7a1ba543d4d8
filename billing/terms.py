"""Which plan is in force: one set by hand, else a subscription, else the default."""

from dataclasses import dataclass
from enum import StrEnum

from billing import gateway
from billing.models import PAID_UP, Account, Plan


class Source(StrEnum):
    GRANT = "grant"
    SUBSCRIPTION = "subscription"
    DEFAULT = "default"
    NONE = "none"


@dataclass(frozen=True)
class Terms:
    source: Source = Source.NONE
    name: str = ""
    seats: int | None = None
    memories: int | None = None


def terms_of(account: Account) -> Terms:
    if account.is_granted and (plan := account.granted_plan):
        return Terms(Source.GRANT, plan.name, account.granted_seats or plan.seat_limit, plan.memory_limit)
    if not gateway.is_configured():
        return Terms()
    if account.status in PAID_UP or account.is_in_grace:
        # Whoever pays a price that the operator has no plan for still gets their seats.
        plan = account.plan or Plan(name="Custom")
        return Terms(Source.SUBSCRIPTION, plan.name, max(account.seats, 1), plan.memory_limit)
    is_sample = account.workspace is not None and account.workspace.is_sample
    if not is_sample and (plan := Plan.objects.filter(is_default=True).first()):
        return Terms(Source.DEFAULT, plan.name, plan.seat_limit, plan.memory_limit)
    return Terms()

"""Plans, accounts and invoices, and which plan is in force."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from billing import gateway
from workspaces.models import Identified, Workspace

MOST_SEATS = 100_000
LONGEST_TRIAL_DAYS = 730


class Status(models.TextChoices):
    """A subscription's, in Stripe's words."""

    TRIALING = "trialing", "Trial"
    ACTIVE = "active", "Active"
    PAST_DUE = "past_due", "Payment failed"
    UNPAID = "unpaid", "Unpaid"
    INCOMPLETE = "incomplete", "Awaiting payment"
    PAUSED = "paused", "Paused"
    CANCELED = "canceled", "Ended"
    EXPIRED = "incomplete_expired", "Never paid"


PAID_UP = (Status.TRIALING, Status.ACTIVE)
OWING = (Status.PAST_DUE, Status.UNPAID)
OVER = (Status.CANCELED, Status.EXPIRED)


class Plan(Identified):
    name = models.CharField(max_length=40, unique=True)
    seat_limit = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="The most seats. Empty is no limit.",
    )
    memory_limit = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="Empty is no limit."
    )
    is_default = models.BooleanField(
        "default", default=False, help_text="For every workspace that has no other plan, or has lapsed."
    )
    price_id = models.CharField(
        "Stripe price", max_length=255, blank=True, help_text="A recurring price for one seat: price_…"
    )
    is_offered = models.BooleanField(
        "offered", default=True, help_text="Untick it to stop selling the plan. Its subscribers keep it."
    )
    trial_days = models.PositiveSmallIntegerField(
        default=0,
        validators=[MaxValueValidator(LONGEST_TRIAL_DAYS)],
        help_text="For a workspace's first subscription only.",
    )
    # Copied from the price, which Stripe never lets change.
    amount = models.PositiveBigIntegerField(default=0, editable=False)
    currency = models.CharField(max_length=3, blank=True, editable=False)
    period = models.CharField(max_length=20, blank=True, editable=False)

    class Meta:
        ordering = ["amount", "name"]
        constraints = [
            models.UniqueConstraint(
                name="one_default_plan",
                fields=["is_default"],
                condition=models.Q(is_default=True),
                violation_error_message="Another plan is the default. Untick it there first.",
            ),
            models.UniqueConstraint(
                name="one_plan_a_price",
                fields=["price_id"],
                condition=~models.Q(price_id=""),
                violation_error_message="Another plan has this price.",
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Account(Identified):
    """A workspace's plan: what the operator gave it, and a copy of what Stripe last said of it."""

    # It outlives an erased workspace until Stripe has stopped charging.
    workspace = models.OneToOneField(Workspace, models.SET_NULL, null=True, related_name="+")

    granted_plan = models.ForeignKey(
        Plan,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="plan set by hand",
        help_text="It outranks any other.",
    )
    granted_seats = models.PositiveIntegerField(
        "seats",
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="Empty is the plan's own.",
    )
    granted_until = models.DateField("last day", null=True, blank=True, help_text="In UTC. Empty is no end.")

    customer_id = models.CharField("Stripe customer", max_length=255, blank=True, db_index=True)
    subscription_id = models.CharField(max_length=255, blank=True)
    item_id = models.CharField(max_length=255, blank=True)
    status = models.CharField("subscription", max_length=30, blank=True, choices=Status)
    # None also for a price that no plan has.
    plan = models.ForeignKey(Plan, models.PROTECT, null=True, related_name="subscribers")
    seats = models.PositiveIntegerField("seats bought", default=0)
    period_end = models.DateTimeField(null=True)
    ends_at = models.DateTimeField(null=True)
    unpaid_since = models.DateTimeField(null=True)
    has_pending_change = models.BooleanField(default=False)
    has_subscribed = models.BooleanField(default=False)
    checked_at = models.DateTimeField("last compared with Stripe", null=True)
    failure = models.TextField("what went wrong then", blank=True)

    # The name of the plan whose limits the workspace has. Without one they are the owner's to set.
    applied = models.CharField("plan in force", max_length=40, blank=True)
    memories = models.PositiveIntegerField(default=0)
    # For each alert that owners were mailed, the last day on which it held.
    told = models.JSONField(default=dict)

    class Meta:
        verbose_name = "workspace's plan"
        verbose_name_plural = "workspaces' plans"

    def __str__(self) -> str:
        return str(self.workspace or "An erased workspace")

    @property
    def is_subscribed(self) -> bool:
        return bool(self.status) and self.status not in OVER

    @property
    def is_granted(self) -> bool:
        has_run_out = self.granted_until is not None and self.granted_until < timezone.now().date()
        return self.granted_plan_id is not None and not has_run_out

    @property
    def grace_ends_at(self) -> datetime | None:
        return self.unpaid_since and self.unpaid_since + timedelta(days=settings.BILLING_GRACE_DAYS)

    @property
    def is_in_grace(self) -> bool:
        return self.grace_ends_at is not None and timezone.now() < self.grace_ends_at


class Invoice(models.Model):
    """A copy, so that the page opens while Stripe is away."""

    id = models.CharField(primary_key=True, max_length=255)
    account = models.ForeignKey(Account, models.CASCADE, related_name="invoices")
    number = models.TextField(blank=True)
    status = models.CharField(max_length=30)
    total = models.BigIntegerField()
    currency = models.CharField(max_length=3)
    issued_at = models.DateTimeField()
    url = models.TextField(blank=True)

    class Meta:
        ordering = ["-issued_at", "-number"]

    def __str__(self) -> str:
        return self.number or self.id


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
    """Which plan is in force: one set by hand, else a subscription, else the default."""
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

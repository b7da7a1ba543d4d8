"""What an owner should know now. The page and the mail say the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.template.defaultfilters import date as format_date
from django.utils import timezone

from billing import gateway
from billing.models import PAID_UP, Account, Status
from workspaces.models import NEARLY_FULL, Workspace

TRIAL_NOTICE = timedelta(days=3)
GRACE_NOTICE = timedelta(days=3)
ENDING_NOTICE = timedelta(days=7)
NOTHING_IS_LOST = "Nothing is deleted, nobody is removed, and searching and export go on."


@dataclass(frozen=True)
class Alert:
    # Owners get one mail for each key.
    key: str
    tone: str
    heading: str
    text: str
    # For what is no fault, and what the pages' own figures say already.
    is_only_mailed: bool = False


def alerts_for(account: Account, workspace: Workspace) -> list[Alert]:
    about_payment = _payment(account) if gateway.is_configured() and not account.is_granted else ()
    return [*about_payment, *_grant(account), *_memories(account, workspace), *_seats(account, workspace)]


def _payment(account: Account) -> Iterator[Alert]:
    now, grace_end = timezone.now(), account.grace_ends_at
    if grace_end and account.is_in_grace:
        stage = "last call" if grace_end - now < GRACE_NOTICE else "failed"
        text = f"Pay the open invoice by {_day(grace_end)} to keep the plan. {NOTHING_IS_LOST}"
        yield Alert(f"{stage} {grace_end.date()}", "warn", "A payment failed", text)
    elif grace_end:
        text = f"Paying the open invoice brings it back at once. {NOTHING_IS_LOST}"
        yield Alert(f"lapsed {grace_end.date()}", "bad", "The plan has lapsed", text)
    elif account.status in PAID_UP and account.ends_at:
        if account.ends_at - now < ENDING_NOTICE:
            text = f"It was cancelled, and runs until {_day(account.ends_at)}. {NOTHING_IS_LOST}"
            yield Alert(f"ending {account.ends_at.date()}", "warn", "The subscription ends soon", text)
    elif account.status == Status.TRIALING and account.period_end and account.period_end - now < TRIAL_NOTICE:
        text = f"The first payment is taken on {_day(account.period_end)}, unless you cancel before."
        yield Alert("trial", "accent", "The trial ends soon", text)
    elif account.status == Status.CANCELED and account.ends_at and now - account.ends_at < ENDING_NOTICE:
        text = f"Choose a plan to subscribe again. {NOTHING_IS_LOST}"
        yield Alert(f"ended {account.subscription_id}", "warn", "The subscription has ended", text)
    if account.has_pending_change:
        text = "Pay its open invoice within a day and it takes effect. Otherwise the plan stays as it is."
        yield Alert("pending", "warn", "A change of plan awaits its payment", text)


def _grant(account: Account) -> Iterator[Alert]:
    last_day = account.granted_until
    if account.is_granted and last_day and last_day - timezone.now().date() < ENDING_NOTICE:
        text = f"Its last day is {_day(last_day)}. {NOTHING_IS_LOST}"
        yield Alert(f"grant {last_day}", "warn", f"The {account.applied} plan ends soon", text)


def _memories(account: Account, workspace: Workspace) -> Iterator[Alert]:
    used, limit = account.memories, workspace.memory_limit
    if not limit or used < limit * NEARLY_FULL:
        return
    usage, remedy = f"It holds {used:,}, and its plan allows {limit:,}.", "Retire some, or change the plan."
    if used < limit:
        text = f"{usage} At the limit agents can record no new ones. {remedy}"
        yield Alert(f"nearly {limit}", "warn", "The workspace is close to its limit of memories", text)
    else:
        text = f"{usage} Agents can record no new ones, and still search them all. {remedy}"
        yield Alert(f"full {limit}", "bad", "The workspace has no room for new memories", text)


def _seats(account: Account, workspace: Workspace) -> Iterator[Alert]:
    limit = workspace.seat_limit
    if not (account.applied and limit):
        return
    used = workspace.memberships.count()
    if 1 < used == limit:
        text = f"All {limit:,} are in use, so nobody else can join until you add or free one."
        yield Alert(f"seated {limit}", "warn", "Every seat is taken", text, is_only_mailed=True)
    elif used > limit:
        text = f"It has {used:,} members, and its plan allows {limit:,}. All stay, but nobody else can join."
        yield Alert(f"crowded {limit}", "warn", "The workspace has more members than seats", text)


def _day(when: date) -> str:
    return format_date(timezone.localtime(when) if isinstance(when, datetime) else when, "j F Y")

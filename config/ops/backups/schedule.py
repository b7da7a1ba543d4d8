"""Scheduled backups, and the notices when something is wrong with them."""

import logging
from contextlib import AbstractContextManager
from datetime import timedelta

from django.conf import settings
from django.core.cache import cache
from django.db import connections, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.timesince import timesince

from config.ops.backups import backup, records
from config.ops.backups.models import Origin
from config.ops.backups.records import Alert
from config.ops.backups.remote import status
from config.ops.services.console import CannotRun
from config.ops.upgrades import databases
from config.regions import DEFAULT
from workspaces import mail
from workspaces.models import User
from workspaces.tenancy import pooling

MAIL_EVERY = timedelta(days=1)
CACHE_KEY, CACHE_SECONDS = "backups:alerts", 60

logger = logging.getLogger(__name__)


def current() -> list[Alert]:
    """Databases with the same problem share an alert."""
    alike: dict[tuple[str, str], list[str]] = {}
    for one in records.overdue():
        age = (
            f"The last backup of {{}} is {timesince(one.last, depth=1)} old."
            if one.last
            else "There is no backup of {}."
        )
        alike.setdefault((age.replace("\xa0", " "), _remedy(one)), []).append(one.database)
    return [Alert(age.format(databases.titles(names)), remedy) for (age, remedy), names in alike.items()]


def for_pages() -> list[Alert]:
    return cache.get_or_set(CACHE_KEY, lambda: [*current(), *status.alerts()], CACHE_SECONDS) or []


def urgent() -> list[Alert]:
    return [alert for alert in (*current(), *status.alerts()) if alert.is_urgent]


def forget() -> None:
    cache.delete(CACHE_KEY)


@transaction.atomic
def mail_operators() -> None:
    if not (settings.SENDS_MAIL and (alerts := urgent())):
        return
    now = timezone.now()
    if Origin.objects.filter(Q(warned_at=None) | Q(warned_at__lt=now - MAIL_EVERY)).update(warned_at=now):
        for operator in User.objects.filter(is_operator=True, is_active=True):
            mail.write(
                operator.email, "Teamlore's backups need attention", "mail/backups.txt", {"alerts": alerts}
            )


def unscheduled() -> list[str]:
    """Of this node's databases, those that have neither a folder nor a remote place."""
    return [name for name in databases.here() if name not in (*records.here(), *settings.BACKUP_REMOTES)]


def how_to_schedule(database: str) -> str:
    return (
        f"Set {records.variable(database)} to schedule backups, "
        "or TEAMLORE_BACKUP_WARN_HOURS=0 if you make them by other means."
    )


def _remedy(overdue: records.Overdue) -> str:
    if overdue.failure:
        return f"The last attempt failed: {overdue.failure}"
    if not settings.BACKUP_HOURS:
        return "Run `teamlore backup FILE`, or set TEAMLORE_BACKUP_HOURS to schedule backups."
    if overdue.database in unscheduled():
        return how_to_schedule(overdue.database)
    return "Run `teamlore backup FILE` now, and `teamlore doctor` to see what holds up the schedule."


def due() -> list[str]:
    if not settings.BACKUP_HOURS:
        return []
    old = records.older_than(settings.BACKUP_HOURS)
    recently = timezone.now() - min(records.RETRY_AFTER, timedelta(hours=settings.BACKUP_HOURS))
    resting = {name for name, attempt in records.failures().items() if attempt.taken_at > recently}
    # No region is backed up without the control database.
    return [] if DEFAULT in resting else [name for name in records.here() if name in old.keys() - resting]


def back_up_if_due() -> None:
    if not due():
        return
    with _alone() as is_ours:
        # Another worker may just have finished.
        if is_ours and (names := due()):
            _back_up(names)


def tell_operators() -> None:
    # A backup that is under way may be about to settle the matter.
    if settings.SENDS_MAIL and urgent():
        with _alone() as is_idle:
            if is_idle:
                mail_operators()


def _alone() -> AbstractContextManager[bool]:
    return pooling.alone(connections["default"], "backing up", wait=False)


def _back_up(due_now: list[str]) -> None:
    """All that this node can goes along, so that the latest files always belong together."""
    files = records.new_files(records.here(), records.SCHEDULED)
    try:
        made = backup.make(files, records.SCHEDULED, needed=due_now)
    except CannotRun as refusal:
        records.record(timezone.now(), {}, dict.fromkeys(due_now, str(refusal)))
        logger.error("A scheduled backup failed: %s", refusal)
        return
    made.record()
    forget()
    for line in made.describe():
        logger.info("A scheduled backup was made: %s", line)
    for reason in made.failed.values():
        logger.error("A scheduled backup failed: %s", reason)
    for folder in {path.parent for path in made.files.values()}:
        records.prune(folder, str(Origin.objects.get().pk))

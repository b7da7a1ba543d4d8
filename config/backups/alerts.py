"""Tells the operator that backups are overdue. The pages, the mail and `doctor` say the same."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.timesince import timesince

from config.backups import folders, records
from config.backups.models import Origin
from config.upgrades import places
from workspaces import mail
from workspaces.models import User

MAIL_EVERY = timedelta(days=1)
CACHE_KEY, CACHE_SECONDS = "backups:overdue", 60


@dataclass(frozen=True)
class Alert:
    text: str
    remedy: str


def current() -> list[Alert]:
    """Databases that are in the same plight share an alert."""
    alike: dict[tuple[str, str], list[str]] = {}
    for one in records.overdue():
        age = (
            f"The last backup of {{}} is {timesince(one.last, depth=1)} old."
            if one.last
            else "There is no backup of {}."
        )
        alike.setdefault((age.replace("\xa0", " "), _remedy(one)), []).append(one.database)
    return [Alert(age.format(places.titles(names)), remedy) for (age, remedy), names in alike.items()]


def for_pages() -> list[Alert]:
    return cache.get_or_set(CACHE_KEY, current, CACHE_SECONDS) or []


def forget() -> None:
    cache.delete(CACHE_KEY)


@transaction.atomic
def mail_operators() -> None:
    if not (settings.SENDS_MAIL and (alerts := current())):
        return
    now = timezone.now()
    if Origin.objects.filter(Q(warned_at=None) | Q(warned_at__lt=now - MAIL_EVERY)).update(warned_at=now):
        for operator in User.objects.filter(is_operator=True, is_active=True):
            mail.write(
                operator.email, "Teamlore's backups are overdue", "mail/backups.txt", {"alerts": alerts}
            )


def how_to_schedule(database: str) -> str:
    return (
        f"Set {folders.variable(database)} to schedule backups, "
        "or TEAMLORE_BACKUP_WARN_HOURS=0 if you make them by other means."
    )


def _remedy(overdue: records.Overdue) -> str:
    if overdue.failure:
        return f"The last attempt failed: {overdue.failure}"
    if not settings.BACKUP_HOURS:
        return "Run `teamlore backup FILE`, or set TEAMLORE_BACKUP_HOURS to schedule backups."
    if overdue.database in places.here() and overdue.database not in folders.here():
        return how_to_schedule(overdue.database)
    return "Run `teamlore backup FILE` now, and `teamlore doctor` to see what holds up the schedule."

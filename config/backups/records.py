"""When each database was last backed up, as any node can tell."""

import socket
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from config.backups.models import Backup, Origin
from config.regions import DEFAULT

FAILURES_KEPT = timedelta(days=30)


@dataclass(frozen=True)
class Overdue:
    database: str
    last: datetime | None
    failure: str


def databases() -> list[str]:
    """Of the whole installation, the control database first."""
    return list(dict.fromkeys([DEFAULT, *settings.REGIONS]))


def last_good() -> datetime | None:
    """The time since which every database has been backed up; None if one never was."""
    times = last_good_of_each()
    return min(times.values()) if len(times) == len(databases()) else None


def last_good_of_each() -> dict[str, datetime]:
    good = Backup.objects.filter(failure="", database__in=databases())
    return dict(good.values_list("database").annotate(Max("taken_at")))


def older_than(hours: float) -> dict[str, datetime | None]:
    """The databases whose last backup is, with its time. One that has none is as old as the installation."""
    limit, times = timezone.now() - timedelta(hours=hours), last_good_of_each()
    is_new = len(times) < len(databases()) and not Origin.objects.filter(created_at__lte=limit).exists()
    return {
        name: times.get(name)
        for name in databases()
        if (times[name] <= limit if name in times else not is_new)
    }


def overdue() -> list[Overdue]:
    old = older_than(settings.BACKUP_WARN_HOURS) if settings.BACKUP_WARN_HOURS else {}
    failed = failures() if old else {}
    return [Overdue(name, last, failed[name].failure if name in failed else "") for name, last in old.items()]


def failures() -> dict[str, Backup]:
    """For each database whose latest attempt failed, that attempt."""
    attempts = Backup.objects.filter(database__in=databases())
    latest = attempts.order_by("database", "-taken_at").distinct("database")
    return {attempt.database: attempt for attempt in latest if attempt.failure}


def record(taken_at: datetime, files: Mapping[str, Path], failed: Mapping[str, str]) -> None:
    common = {"taken_at": taken_at, "host": socket.gethostname()}
    Backup.objects.bulk_create(
        [Backup(database=name, file=_storable(file), **common) for name, file in files.items()]
        + [Backup(database=name, failure=_storable(reason), **common) for name, reason in failed.items()]
    )
    Backup.objects.exclude(failure="").filter(taken_at__lt=timezone.now() - FAILURES_KEPT).delete()


def _storable(text: object) -> str:
    """A file's name need not be Unicode."""
    return str(text).encode(errors="replace").decode()

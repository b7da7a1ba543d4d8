"""Where backups are kept, and when each database last had one."""

import contextlib
import re
import socket
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from config import regions
from config.ops.backups import archive
from config.ops.backups.models import Backup, Origin, RemoteAttempt
from config.ops.upgrades import databases
from config.regions import DEFAULT

FAILURES_KEPT = timedelta(days=30)
RETRY_AFTER = timedelta(minutes=15)

SCHEDULED, UPGRADE = "scheduled", "upgrade"
OURS = re.compile(rf"teamlore-\d{{8}}T\d{{6}}Z-({SCHEDULED}|{UPGRADE})(-{regions.NAME.pattern})?\.zip")


@dataclass(frozen=True)
class Overdue:
    database: str
    last: datetime | None
    failure: str


@dataclass(frozen=True)
class Alert:
    """Something is wrong with the backups. The pages, the mail and `doctor` say the same."""

    text: str
    remedy: str
    # Otherwise it is only a warning: it is on one page, and in no mail.
    is_urgent: bool = True


def all_databases() -> list[str]:
    """Of the whole installation, the control database first."""
    return list(dict.fromkeys([DEFAULT, *settings.REGIONS]))


def last_good() -> datetime | None:
    """The time since which every database has been backed up; None if one never was."""
    times = last_good_of_each()
    return min(times.values()) if len(times) == len(all_databases()) else None


def last_good_of_each() -> dict[str, datetime]:
    good = Backup.objects.filter(failure="", database__in=all_databases())
    return dict(good.values_list("database").annotate(Max("taken_at")))


def last_safe_of_each() -> dict[str, datetime]:
    """The last remote backups that another machine could read."""
    sent = RemoteAttempt.objects.good().filter(kind=RemoteAttempt.Kind.BACKUP)
    readable = sent.filter(password__in=Origin.objects.values("saved_password"))
    return dict(readable.values_list("database").annotate(Max("at")))


def older_than(hours: float) -> dict[str, datetime | None]:
    """The databases whose last backup is, with its time. One that has none is as old as the installation."""
    limit, times = timezone.now() - timedelta(hours=hours), last_good_of_each()
    is_new = len(times) < len(all_databases()) and not Origin.objects.filter(created_at__lte=limit).exists()
    return {
        name: times.get(name)
        for name in all_databases()
        if (times[name] <= limit if name in times else not is_new)
    }


def overdue() -> list[Overdue]:
    old = older_than(settings.BACKUP_WARN_HOURS) if settings.BACKUP_WARN_HOURS else {}
    failed = failures() if old else {}
    return [Overdue(name, last, failed[name].failure if name in failed else "") for name, last in old.items()]


def failures() -> dict[str, Backup]:
    """For each database whose latest attempt failed, that attempt."""
    attempts = Backup.objects.filter(database__in=all_databases())
    latest = attempts.order_by("database", "-taken_at").distinct("database")
    return {attempt.database: attempt for attempt in latest if attempt.failure}


def record(taken_at: datetime, files: Mapping[str, Path | str], failed: Mapping[str, str]) -> None:
    common = {"taken_at": taken_at, "host": socket.gethostname()}
    Backup.objects.bulk_create(
        [Backup(database=name, file=_storable(file), **common) for name, file in files.items()]
        + [Backup(database=name, failure=_storable(reason), **common) for name, reason in failed.items()]
    )
    Backup.objects.exclude(failure="").filter(taken_at__lt=timezone.now() - FAILURES_KEPT).delete()


def _storable(text: object) -> str:
    """A file's name need not be Unicode."""
    return str(text).encode(errors="replace").decode()


def here() -> dict[str, Path]:
    """Of this node's databases, those that have a folder."""
    return {name: folder for name in databases.here() if (folder := settings.BACKUP_FOLDERS.get(name))}


def variable(name: str) -> str:
    return "TEAMLORE_BACKUP_FOLDER" if name == DEFAULT else regions.variable(name, "BACKUP_FOLDER")


def remote_variable(name: str) -> str:
    return "TEAMLORE_BACKUP_REMOTE" if name == DEFAULT else regions.variable(name, "BACKUP_REMOTE")


def new_files(names: Collection[str], reason: str) -> dict[str, Path]:
    """One in each folder. That of a region alone bears its name, in case they are ever put side by side."""
    stem = f"teamlore-{timezone.now():%Y%m%dT%H%M%SZ}-{reason}"
    files: dict[str, Path] = {}
    by_folder: dict[Path, Path] = {}
    for name, folder in here().items():
        if name in names:
            ending = "" if name == DEFAULT else f"-{name}"
            files[name] = by_folder.setdefault(folder, folder / f"{stem}{ending}.zip")
            # Writing the file will report the failure.
            with contextlib.suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return files


def prune(folder: Path, installation: str) -> None:
    """A file goes once each database in it has enough later scheduled backups in this folder.

    It must have both the name and the manifest of one that this installation made by itself.
    """
    later: Counter[str] = Counter()
    for path in sorted(folder.iterdir(), reverse=True):
        named = OURS.fullmatch(path.name)
        manifest = archive.manifest_of(path) if named and not path.is_symlink() else None
        if not (named and manifest and (manifest.installation, manifest.reason) == (installation, named[1])):
            continue
        if all(later[name] >= settings.BACKUP_KEEP for name in manifest.databases):
            path.unlink(missing_ok=True)
        elif manifest.reason == SCHEDULED:
            later.update(list(manifest.databases))

"""Backs up when it is time, on whichever worker has the databases."""

import logging
from contextlib import AbstractContextManager
from datetime import timedelta

from django.conf import settings
from django.db import connections
from django.utils import timezone

from config.backups import alerts, folders, making, records
from config.backups.models import Origin
from config.regions import DEFAULT
from config.services.console import CannotRun
from workspaces import pooling

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(minutes=15)


def due() -> list[str]:
    if not settings.BACKUP_HOURS:
        return []
    old = records.older_than(settings.BACKUP_HOURS)
    recently = timezone.now() - min(RETRY_AFTER, timedelta(hours=settings.BACKUP_HOURS))
    resting = {name for name, attempt in records.failures().items() if attempt.taken_at > recently}
    # No region is backed up without the control database.
    return [] if DEFAULT in resting else [name for name in folders.here() if name in old.keys() - resting]


def back_up_if_due() -> None:
    if not due():
        return
    with _alone() as is_ours:
        # Another worker may just have finished.
        if is_ours and (names := due()):
            _back_up(names)


def tell_operators() -> None:
    # A backup that is under way may be about to settle the matter.
    if records.overdue():
        with _alone() as is_idle:
            if is_idle:
                alerts.mail_operators()


def _alone() -> AbstractContextManager[bool]:
    return pooling.alone(connections["default"], "backing up", wait=False)


def _back_up(due_now: list[str]) -> None:
    """All that this node can goes along, so that the latest files always belong together."""
    files = folders.new_files(folders.here(), folders.SCHEDULED)
    try:
        made = making.make(files, folders.SCHEDULED, for_the_sake_of=due_now)
    except CannotRun as refusal:
        records.record(timezone.now(), {}, dict.fromkeys(due_now, str(refusal)))
        logger.error("A scheduled backup failed: %s", refusal)
        return
    made.record()
    alerts.forget()
    for line in made.describe():
        logger.info("A scheduled backup was made: %s", line)
    for reason in made.failed.values():
        logger.error("A scheduled backup failed: %s", reason)
    for folder in {path.parent for path in made.files.values()}:
        folders.prune(folder, str(Origin.objects.get().pk))

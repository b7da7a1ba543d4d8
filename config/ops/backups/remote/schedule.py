"""When backups and revocations are sent, and when they are checked."""

import logging
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import timedelta

from django.conf import settings
from django.db import connections
from django.utils import timezone

from config.ops.backups import records, replay
from config.ops.backups.models import RemoteAttempt, RemoteAttempts
from config.ops.backups.remote import fetching, sending
from config.regions import DEFAULT
from workspaces.tenancy import pooling

Kind = RemoteAttempt.Kind

# A check is too heavy to be repeated as often as an upload.
CHECK_AGAIN_AFTER = timedelta(hours=6)

logger = logging.getLogger(__name__)


def alone(*, wait: bool) -> AbstractContextManager[bool]:
    """Not the local backups' lock: a place that hangs must not keep those from being made."""
    return pooling.alone(connections["default"], "sending backups", wait=wait)


def look_after() -> None:
    if not (due() or revocations_are_due() or checks_due()):
        return
    with alone(wait=False) as is_ours:
        # Asked again, since another worker may just have finished.
        if is_ours and (names := due()):
            _log(sending.send(sending.here(), records.SCHEDULED, needed=names))
        if is_ours and revocations_are_due():
            _log([sending.send_revocations()])
        if is_ours:
            _log(fetching.check(name)[0] for name in checks_due())


def due() -> list[str]:
    """The first goes at once, so that a wrong setting shows while its author is still there."""
    if not (settings.BACKUP_HOURS and sending.here() and sending.has_something_to_send()):
        return []
    every = timedelta(hours=settings.BACKUP_HOURS)
    rest = min(records.RETRY_AFTER, every)
    return [name for name in sending.here() if _is_due(_attempts(Kind.BACKUP, name), every, rest)]


def checks_due() -> list[str]:
    every = timedelta(days=settings.BACKUP_CHECK_DAYS)
    return [
        name
        for name in (sending.here() if every else [])
        if _attempts(Kind.BACKUP, name).good().exists()
        and _is_due(_attempts(Kind.CHECK, name), every, CHECK_AGAIN_AFTER)
    ]


def revocations_are_due() -> bool:
    if DEFAULT not in sending.here() or not _attempts(Kind.BACKUP, DEFAULT).good().filter(is_inherited=False):
        return False
    attempts = _attempts(Kind.REVOCATIONS, DEFAULT).filter(backup=replay.journal_id())
    last = attempts.order_by("at").last()
    if last and not last.is_good:
        return last.at <= timezone.now() - records.RETRY_AFTER
    return replay.has_changes_since(last.at if last else None)


def _attempts(kind: RemoteAttempt.Kind, name: str) -> RemoteAttempts:
    return RemoteAttempt.objects.filter(kind=kind, database=name, place=settings.BACKUP_REMOTES[name].address)


def _is_due(attempts: RemoteAttempts, every: timedelta, rest: timedelta) -> bool:
    """One that failed is tried again, and so is one that was cut off."""
    last = attempts.order_by("at").last()
    return not last or last.at <= timezone.now() - (every if last.is_good else rest)


def _log(attempts: Iterable[RemoteAttempt]) -> None:
    for attempt in attempts:
        if attempt.failure:
            logger.error("%s", attempt)
        else:
            logger.info("%s", attempt)

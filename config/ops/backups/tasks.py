import logging
import threading
from _thread import LockType
from collections.abc import Callable

from celery import shared_task
from django.conf import settings
from django.db import connections
from django.db.models.functions import Now

from config.ops.backups import replay, schedule, trial
from config.ops.backups.models import Pulse
from config.ops.backups.remote import schedule as remote_schedule
from config.ops.services.console import CannotRun
from config.ops.upgrades import migrate

Steps = tuple[Callable[[], None], ...]

logger = logging.getLogger(__name__)

_busy, _sending = threading.Lock(), threading.Lock()


@shared_task
def pulse(name: str) -> None:
    # The database's clock, since the nodes' may differ.
    Pulse.objects.update_or_create(name=name, defaults={"at": Now()})


@shared_task
def look_after(region: str = "") -> None:
    """In a thread, since a backup can take minutes and the worker may have only one process.

    If the worker ends meanwhile, its locks go with it and the next sweep begins again.
    """
    steps = (
        migrate.catch_up,
        replay.carry_out,
        trial.clear_away,
        schedule.back_up_if_due,
        schedule.tell_operators,
    )
    _start("upkeep", _busy, steps)
    # In another, so that storage which hangs holds up none of the above.
    if settings.BACKUP_REMOTES:
        _start("remote backups", _sending, (remote_schedule.look_after, schedule.forget))


def _start(name: str, busy: LockType, steps: Steps) -> None:
    if busy.acquire(blocking=False):
        threading.Thread(target=_take, args=(steps, busy), name=name, daemon=True).start()


def _take(steps: Steps, busy: LockType) -> None:
    try:
        for step in steps:
            try:
                step()
            except CannotRun as refusal:
                logger.error("%s", refusal)
            except Exception:
                logger.exception("The databases could not be looked after.")
    finally:
        busy.release()
        connections.close_all()

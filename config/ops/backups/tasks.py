import logging
import threading

from celery import shared_task
from django.db import connections
from django.db.models.functions import Now

from config.ops.backups import replay, schedule
from config.ops.backups.models import Pulse
from config.ops.services.console import CannotRun
from config.ops.upgrades import migrate

logger = logging.getLogger(__name__)

_busy = threading.Lock()


@shared_task
def pulse(name: str) -> None:
    # The database's clock, since the nodes' may differ.
    Pulse.objects.update_or_create(name=name, defaults={"at": Now()})


@shared_task
def look_after(region: str = "") -> None:
    """In a thread, since a backup can take minutes and the worker may have only one process.

    If the worker ends meanwhile, its locks go with it and the next sweep begins again.
    """
    if _busy.acquire(blocking=False):
        threading.Thread(target=_look_after, name="upkeep", daemon=True).start()


def _look_after() -> None:
    try:
        for step in (migrate.catch_up, replay.carry_out, schedule.back_up_if_due, schedule.tell_operators):
            try:
                step()
            except CannotRun as refusal:
                logger.error("%s", refusal)
            except Exception:
                logger.exception("The databases could not be looked after.")
    finally:
        _busy.release()
        connections.close_all()

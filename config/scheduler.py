"""Celery for the scheduler. It only sends tasks by name, so it is spared loading Django's apps."""

import os
from typing import Any
from urllib.parse import quote

from celery import Celery
from celery.beat import ScheduleEntry, Scheduler
from django.core.cache import cache

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

app = Celery("teamlore", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")

# A claim ends a little early, so that the scheduler that made it is not kept from its next turn.
CLAIMED_SHARE = 0.9
CRONTAB_SECONDS = 60


class SharedScheduler(Scheduler):
    """Remembers in Valkey what has been sent, so that any number can run and none keeps a file."""

    def setup_schedule(self) -> None:
        super().setup_schedule()
        for entry in self.schedule.values():
            entry.last_run_at = cache.get(_slot("sent", entry)) or entry.last_run_at

    def apply_entry(self, entry: ScheduleEntry, producer: Any = None) -> None:
        period = getattr(entry.schedule, "seconds", CRONTAB_SECONDS)
        if cache.add(_slot("claimed", entry), True, period * CLAIMED_SHARE) is not False:
            super().apply_entry(entry, producer)
            cache.set(_slot("sent", entry), self.app.now(), timeout=None)


def _slot(kind: str, entry: ScheduleEntry) -> str:
    return f"schedule:{kind}:{quote(entry.name)}"

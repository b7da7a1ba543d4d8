"""Celery, its schedule, and the cache that shares its broker."""

from typing import Any

from celery.schedules import crontab

from config.environment import read
from config.settings.base import REGIONS, home
from workspaces.tenancy.queues import queue_for

CELERY_BROKER_URL = read("CELERY_BROKER_URL") or home.broker_url()
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# A request must not wait for an absent broker: a sweep redoes whatever was not published.
CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 5}
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
# The scheduler loads no apps.
CELERY_IMPORTS = ["config.ops.monitoring.task_signals"]


def cache_in(broker_url: str) -> dict[str, Any]:
    """It holds rate-limit counters and clients' names, so losing it must not fail a request."""
    return {
        "default": {
            "BACKEND": "workspaces.redis_cache.Cache",
            "LOCATION": broker_url.replace("redis+socket:", "unix:").replace("virtual_host=", "db="),
            "KEY_PREFIX": "teamlore",
            "OPTIONS": {
                "REDIS_CLIENT_CLASS": "workspaces.redis_cache.Client",
                "IGNORE_EXCEPTIONS": True,
                "SOCKET_CONNECT_TIMEOUT": 1,
                "SOCKET_TIMEOUT": 1,
            },
        }
    }


if CELERY_BROKER_URL.startswith("redis"):
    CACHES = cache_in(CELERY_BROKER_URL)


def _every(seconds: int, task: str) -> dict[str, Any]:
    """A run that no worker took in time is dropped, since the next one does its work."""
    return {"task": task, "schedule": seconds, "options": {"expires": seconds}}


def _at(task: str, **when: int | str) -> dict[str, Any]:
    return {"task": task, "schedule": crontab(**when), "options": {}}


# Each is sent once for every region, with its name, to a worker that has its database.
REGIONAL_SWEEPS = {
    "catch up": _every(30, "memories.tasks.catch_up"),
    "purge": _at("workspaces.tasks.purge", minute=43),
    "tidy up": _at("memories.tasks.tidy_up", minute="*/10"),
    "fade trust": _at("memories.tasks.fade_trust", minute=17, hour=3),
    "go on importing": _every(30, "memories.transfer.tasks.resume"),
    "go on changing": _every(60, "memories.curation.tasks.resume"),
    "tell people": _every(15, "memories.inbox.tasks.tell"),
    "tidy inboxes": _at("memories.inbox.tasks.tidy_up", minute=23, hour=4),
    "roll up": _every(60, "memories.insights.tasks.roll_up"),
    "tidy runs": _at("memories.teamwork.tasks.tidy_up", minute="*/10"),
    "apply plans": _at("billing.tasks.apply_plans", minute="*/5"),
    "erase people": _every(60, "workspaces.erasure.tasks.go_on"),
    "go on moving": _every(10, "workspaces.regions.relocation.tasks.resume"),
    "forget tombstones": _at("workspaces.regions.relocation.tasks.forget_tombstones", minute=53),
    "look after the databases": _every(60, "config.ops.backups.tasks.look_after"),
}
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    "send mail": _every(60, "workspaces.tasks.send_mail"),
    "deliver": _every(10, "workspaces.deliveries.tasks.deliver"),
    "prune grants": _at("workspaces.oauth.tasks.prune", minute=29),
    "reconcile": _at("billing.tasks.reconcile", minute="2-59/5"),
    # The sign of life that `teamlore doctor` looks for.
    "pulse": _every(60, "config.ops.backups.tasks.pulse") | {"schedule": 15, "args": ["scheduler"]},
    **{
        f"{title} in {region}": sweep
        | {"args": [region], "options": sweep["options"] | {"queue": queue_for(region)}}
        for region in REGIONS
        for title, sweep in REGIONAL_SWEEPS.items()
    },
}

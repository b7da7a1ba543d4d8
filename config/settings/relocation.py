"""Moving a workspace to another region."""

from celery.schedules import crontab

from config.settings.base import INSTALLED_APPS, REGIONAL_APPS, REGIONAL_SWEEPS

INSTALLED_APPS += ["workspaces.relocation", "workspaces.relocation.gates"]
REGIONAL_APPS.add("gates")

REGIONAL_SWEEPS |= {
    "go on moving": {
        "task": "workspaces.relocation.tasks.resume",
        "schedule": 10,
        "options": {"expires": 10},
    },
    "forget tombstones": {
        "task": "workspaces.relocation.tasks.forget_tombstones",
        "schedule": crontab(minute=53),
    },
}

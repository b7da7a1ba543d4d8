"""Celery for the scheduler. It only sends tasks by name, so it is spared loading Django's apps."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

app = Celery("teamlore", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")

import os
from typing import Any

from celery import Celery
from celery.signals import celeryd_after_setup

from config import gc_tuning
from workspaces.tenancy import queues, regions

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

app = Celery("teamlore")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Celery's current app is per thread, and gunicorn answers in threads.
app.set_default()


@celeryd_after_setup.connect
def set_up_worker(**kwargs: Any) -> None:
    app.amqp.queues.select(queues.served_with([region.name for region in regions.here()]))
    gc_tuning.restore_thresholds()

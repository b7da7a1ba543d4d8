from celery import shared_task
from django.db.models.functions import Now

from config.backups.models import Pulse


@shared_task
def pulse(name: str) -> None:
    # The database's clock, since the nodes' may differ.
    Pulse.objects.update_or_create(name=name, defaults={"at": Now()})

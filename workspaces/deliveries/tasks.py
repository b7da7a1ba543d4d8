from celery import shared_task

from workspaces.deliveries import sending


@shared_task
def deliver() -> None:
    sending.deliver_due()

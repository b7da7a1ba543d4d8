from celery import shared_task

from workspaces.deliveries import sending
from workspaces.tenancy import background


@shared_task
def deliver() -> None:
    # A receiver may keep it waiting.
    background.aside("deliveries", sending.deliver_due)

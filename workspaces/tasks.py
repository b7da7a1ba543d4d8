from celery import shared_task
from django.core.management import call_command

from workspaces import mail
from workspaces.actions.keys import forget_expired_logins
from workspaces.actions.workspaces import erase_deleted
from workspaces.tenancy import background


@shared_task
def send_mail() -> None:
    # The mail server may keep it waiting.
    background.aside("mail", mail.deliver)


@shared_task
def purge(region: str = "") -> None:
    erase_deleted(region)
    forget_expired_logins()
    call_command("clearsessions")

"""Mail is stored with the change that causes it, and the worker sends it."""

import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from celery import signature
from django.conf import settings
from django.core.mail import EmailMessage, get_connection, send_mail
from django.core.mail.backends.base import BaseEmailBackend
from django.db import connections, transaction
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.encoding import force_str

from workspaces.models import Mail
from workspaces.tenancy import outages
from workspaces.tenancy.background import after_commit

logger = logging.getLogger(__name__)

# With pauses that double from a minute, the last attempt comes after about a day and a half.
MOST_ATTEMPTS = 12
KEPT_AFTER_FAILING = timedelta(days=7)

# Its thread starts with its first job, and so after the web server has forked.
_stand_in = ThreadPoolExecutor(1)


class Outbox(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        Mail.objects.bulk_create(
            Mail(recipient=recipient, subject=str(message.subject), body=str(message.body))
            for message in email_messages
            for recipient in message.recipients()
        )
        if outages.broker_answers():
            after_commit(signature("workspaces.tasks.send_mail"))
        else:
            transaction.on_commit(lambda: _stand_in.submit(_deliver_without_worker))
        return len(email_messages)


def _deliver_without_worker() -> None:
    """Someone who has forgotten their password cannot wait for the broker."""
    try:
        deliver()
    except Exception:
        logger.exception("Mail could not be sent.")
    finally:
        connections.close_all()


def write(recipient: str, subject: str, template: str, context: dict[str, object]) -> None:
    body = render_to_string(template, context | {"site": settings.SITE_URL})
    # A line break in a workspace's name must not start another header.
    send_mail(" ".join(subject.split()), body, None, [recipient])


def as_html(subject: str, text: str) -> str:
    """The same words. Only Teamlore's own addresses become links, and the first a button."""
    link = re.compile(rf"(.*?)({re.escape(settings.SITE_URL)}/\S*)?")
    paragraphs = [
        [found.groups("") for line in paragraph.splitlines() if (found := link.fullmatch(line))]
        for paragraph in text.strip().split("\n\n")
    ]
    button = next((url for lines in paragraphs for words, url in lines if url and not words), "")
    return render_to_string(
        "mail/frame.html", {"subject": subject, "paragraphs": paragraphs, "button": button}
    )


def _in_words(error: Exception) -> str:
    match error:
        case SMTPRecipientsRefused(recipients=refused):
            return f"The mail server refused the address: {_reply(*next(iter(refused.values())))}"
        case SMTPResponseException(smtp_code=code, smtp_error=reply):
            return f"The mail server refused: {_reply(code, reply)}"
        case ValueError():
            return "The address cannot be written to."
    return "The mail server could not be reached, or broke off."


def _reply(code: int, text: bytes | str) -> str:
    return f"{force_str(text, errors='replace')} ({code})."


def deliver() -> None:
    Mail.objects.filter(created_at__lt=timezone.now() - KEPT_AFTER_FAILING).delete()
    while _deliver_next():
        pass


@transaction.atomic
def _deliver_next() -> bool:
    """Stops at a failure: a mail server that hangs would otherwise hold the worker for every message."""
    due = Mail.objects.filter(next_attempt_at__lte=timezone.now(), attempts__lt=MOST_ATTEMPTS)
    mail = due.select_for_update(skip_locked=True).order_by("attempts", "created_at").first()
    if mail is None:
        return False
    try:
        send_mail(
            mail.subject,
            mail.body,
            None,
            [mail.recipient],
            connection=get_connection(settings.DELIVERY_BACKEND),
            html_message=as_html(mail.subject, mail.body),
        )
    except (OSError, ValueError) as error:
        mail.next_attempt_at = timezone.now() + timedelta(minutes=2**mail.attempts)
        mail.attempts, mail.failure = mail.attempts + 1, _in_words(error)[:200]
        mail.save()
        return False
    mail.delete()
    return True

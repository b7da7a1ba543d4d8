"""The password that remote backups are encrypted with. They are worthless if it is lost with the machine."""

from django.conf import settings
from django.utils.crypto import constant_time_compare, salted_hmac

from config.ops.backups.models import Origin, RemoteAttempt
from config.ops.services.console import CannotRun

GROUP, LENGTH = 8, 40


def current() -> str:
    return str(settings.BACKUP_PASSWORD) or derived(settings.SECRET_KEY)


def derived(secret_key: str) -> str:
    """The same on every node and after a restore, with no file of its own. It must never change."""
    digits = salted_hmac("backups", "password", secret_key, algorithm="sha256").hexdigest()
    return "-".join(digits[at : at + GROUP] for at in range(0, LENGTH, GROUP))


def fingerprint() -> str:
    """Tells one password from the next. It is keyed and short, so that it is no help in guessing."""
    return salted_hmac("backups fingerprint", current(), algorithm="sha256").hexdigest()[:6]


def check_is_in_use() -> None:
    sent = RemoteAttempt.objects.filter(kind=RemoteAttempt.Kind.BACKUP).good().order_by("at").last()
    if sent and sent.password != fingerprint():
        raise CannotRun(
            "The last remote backup was sent with another password than this command has; give it the "
            "server's TEAMLORE_BACKUP_PASSWORD, or after a change run `teamlore backup --remote` first."
        )


def confirm(typed: str) -> None:
    """Even a password that the operator chose may stand nowhere but in this machine's settings."""
    if not constant_time_compare(typed.strip(), current()):
        raise CannotRun(
            "That is not the password; save what `teamlore backup_password` prints, and try again."
        )
    Origin.objects.update(saved_password=fingerprint())

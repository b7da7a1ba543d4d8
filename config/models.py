"""The installation, and the secret key that it was set up with."""

from django.db import models
from django.utils.crypto import salted_hmac


class Installation(models.Model):
    """The one row by which a node can tell that it belongs to this database."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    key_fingerprint = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "This installation"


def is_the_known_one() -> bool:
    """The first key that a database meets becomes its own."""
    installation, _ = Installation.objects.get_or_create(id=1, defaults={"key_fingerprint": _fingerprint()})
    return installation.key_fingerprint == _fingerprint()


def accept() -> None:
    Installation.objects.update_or_create(id=1, defaults={"key_fingerprint": _fingerprint()})


def _fingerprint() -> str:
    return salted_hmac("installation", "fingerprint", algorithm="sha256").hexdigest()

"""A node with another secret key would sign people out, and store secrets that no other node can read."""

from django.utils.crypto import salted_hmac

from config.models import Installation


def is_the_known_one() -> bool:
    """The first key that a database meets becomes its own."""
    installation, _ = Installation.objects.get_or_create(id=1, defaults={"key_fingerprint": _fingerprint()})
    return installation.key_fingerprint == _fingerprint()


def accept() -> None:
    Installation.objects.update_or_create(id=1, defaults={"key_fingerprint": _fingerprint()})


def _fingerprint() -> str:
    return salted_hmac("installation", "fingerprint", algorithm="sha256").hexdigest()

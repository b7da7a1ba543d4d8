"""For secrets that Teamlore must read again, and so cannot hash. The key derives from the secret key."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def encrypt(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    return _fernet().decrypt(token).decode()


def _fernet() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("teamlore.encryption", "", algorithm="sha256").digest()))

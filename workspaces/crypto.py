"""Secrets: those kept only as a digest, and those that must be read again."""

import hashlib
import secrets
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac

KEY_PREFIX = "lore_"


def new_token(prefix: str = "") -> str:
    return prefix + secrets.token_hex(24)


def digest(token: str) -> str:
    # A token has 192 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def encrypt(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    return _fernet().decrypt(token).decode()


def _fernet() -> Fernet:
    """For secrets that must be read again, and so cannot be hashed. Its key derives from the secret key."""
    return Fernet(urlsafe_b64encode(salted_hmac("teamlore.encryption", "", algorithm="sha256").digest()))

"""Secrets that are shown once and stored as a digest."""

import hashlib
import secrets

KEY_PREFIX = "lore_"


def new_token(prefix: str = "") -> str:
    return prefix + secrets.token_hex(24)


def digest(token: str) -> str:
    # A token has 192 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()

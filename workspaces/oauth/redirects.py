"""Where a browser may be sent with a code (RFC 8252 and RFC 9700)."""

import re
from urllib.parse import SplitResult, urlsplit

from django.conf import settings
from oauthlib.uri_validate import is_absolute_uri

ADDRESS_LIMIT = 500
LOOPBACK = ("127.0.0.1", "localhost", "::1")
# No fragment, wildcard or backslash, and nothing that a browser and Python might read differently.
PLAIN = re.compile(r"[A-Za-z0-9._~:/?@!$&'()+,;=%\[\]-]+")


def split(uri: str) -> SplitResult | None:
    """The parts of an absolute address that holds no surprises."""
    if len(uri) > ADDRESS_LIMIT or not PLAIN.fullmatch(uri) or not is_absolute_uri(uri):
        return None
    try:
        parts = urlsplit(uri)
        return None if parts.port == 0 or re.search("[@%]", parts.netloc) else parts
    except ValueError:
        return None


def is_acceptable(uri: str) -> bool:
    if (parts := split(uri)) is None:
        return False
    if parts.scheme == "https":
        return bool(parts.hostname)
    # A scheme with a dot is an app's own reversed domain, such as com.example.editor.
    return _is_loopback(parts) or "." in parts.scheme or parts.scheme in settings.OAUTH_APP_SCHEMES


def is_registered(uri: str, registered: list[str]) -> bool:
    """Exactly, except that a program on the person's computer listens on whichever port is free."""
    return is_acceptable(uri) and _without_free_port(uri) in map(_without_free_port, registered)


def destination(uri: str) -> str:
    """What a person should check before approving."""
    parts = urlsplit(uri)
    if parts.scheme in ("http", "https"):
        return parts.netloc
    return f"{parts.scheme}://{parts.netloc}" if parts.netloc else f"{parts.scheme}:"


def is_on_this_computer(uri: str) -> bool:
    parts = urlsplit(uri)
    return parts.scheme != "https" or parts.hostname in LOOPBACK


def _is_loopback(parts: SplitResult) -> bool:
    return parts.scheme == "http" and parts.hostname in LOOPBACK


def _without_free_port(uri: str) -> str:
    parts = urlsplit(uri)
    return parts._replace(netloc=parts.hostname or "").geturl() if _is_loopback(parts) else uri

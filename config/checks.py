"""A bad setting is found at start, with its remedy."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.checks import Error, register


@register()
def check_settings(**kwargs: Any) -> list[Error]:
    errors = []
    site = urlsplit(settings.SITE_URL)
    if site.scheme not in ("http", "https") or not site.hostname or site.path:
        hint = "Give a scheme and a host with no path, such as https://lore.example.com."
        errors.append(Error(f"TEAMLORE_URL is {settings.SITE_URL!r}.", hint, id="teamlore.E001"))
    if settings.RATE_LIMIT < 0:
        hint = "Give the requests a minute for one key, or 0 for no limit."
        errors.append(Error("TEAMLORE_RATE_LIMIT is negative.", hint, id="teamlore.E002"))
    return errors

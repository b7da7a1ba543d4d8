"""A bad setting is found at start, with its remedy."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.checks import Error, register

from config.ops.backups import records
from memories.embeddings.settings import chosen

MOST_HOURS = 100_000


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
    if settings.ENCODER_POOLING not in ("", "first", "mean", "last"):
        hint = "Give first, mean or last, or leave it out to follow the model's own configuration."
        errors.append(Error("TEAMLORE_ENCODER_POOLING is not known.", hint, id="teamlore.E003"))
    if chosen().provider and not (settings.ENCODER_KEY or settings.ENCODER_URL):
        hint = "Set TEAMLORE_ENCODER_KEY, or TEAMLORE_ENCODER_URL for an endpoint of your own."
        errors.append(Error("TEAMLORE_ENCODER names a provider, with no key.", hint, id="teamlore.E004"))
    if settings.ENCODER_URL and not chosen().provider:
        hint = "Set TEAMLORE_ENCODER to openai:MODEL or voyage:MODEL."
        errors.append(Error("TEAMLORE_ENCODER_URL is set, but not used.", hint, id="teamlore.E005"))
    return errors


@register()
def check_backup_settings(**kwargs: Any) -> list[Error]:
    errors = []
    for name in ("BACKUP_HOURS", "BACKUP_WARN_HOURS"):
        if not 0 <= getattr(settings, name) <= MOST_HOURS:
            hint = f"Give up to {MOST_HOURS:,} hours, or 0 for never."
            errors.append(Error(f"TEAMLORE_{name} is out of range.", hint, id="teamlore.E020"))
    if settings.BACKUP_KEEP < 1:
        errors.append(
            Error("TEAMLORE_BACKUP_KEEP would keep no backup.", "Give 1 or more.", id="teamlore.E021")
        )
    for name, folder in settings.BACKUP_FOLDERS.items():
        if folder and not folder.is_absolute():
            hint = "Give an absolute path: the worker runs in another directory."
            errors.append(Error(f"{records.variable(name)} is {str(folder)!r}.", hint, id="teamlore.E022"))
    return errors

"""Settings that do not fit together are found at start. config/setting_types.py checks each by itself."""

from typing import Any

from django.conf import settings
from django.core.checks import Error, register

from memories.embeddings.settings import chosen


@register()
def check_settings(**kwargs: Any) -> list[Error]:
    errors = []
    if chosen().provider and not (settings.ENCODER_KEY or settings.ENCODER_URL):
        hint = "Set TEAMLORE_ENCODER_KEY, or TEAMLORE_ENCODER_URL for an endpoint of your own."
        errors.append(Error("TEAMLORE_ENCODER names a provider, with no key.", hint, id="teamlore.E004"))
    if settings.ENCODER_URL and not chosen().provider:
        hint = "Set TEAMLORE_ENCODER to openai:MODEL or voyage:MODEL."
        errors.append(Error("TEAMLORE_ENCODER_URL is set, but not used.", hint, id="teamlore.E005"))
    return errors

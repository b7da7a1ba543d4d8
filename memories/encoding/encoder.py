"""The encoder in use."""

from functools import lru_cache

from django.conf import settings

from memories.encoding import runtime
from memories.encoding.base import Encoder
from memories.encoding.choice import Choice, chosen
from memories.encoding.local import LocalEncoder
from memories.encoding.remote import RemoteEncoder

_remote = lru_cache(maxsize=1)(RemoteEncoder)


def get_encoder(choice: Choice | None = None) -> Encoder | None:
    """None while its files are missing or damaged, or its endpoint is away; callers then go by words."""
    choice = choice or chosen()
    if not choice.provider:
        return runtime.load(LocalEncoder, choice.folder, choice)
    remote = _remote(choice, settings.ENCODER_KEY)
    return remote if remote.is_ready() else None

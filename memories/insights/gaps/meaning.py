"""All that gaps know of the encoder."""

from contextlib import suppress

import numpy as np
from pgvector import HalfVector

from memories.encoding.base import EncoderAway
from memories.encoding.choice import chosen
from memories.encoding.encoder import get_encoder

# The least likeness between two questions that ask the same thing.
ALIKE = 0.88


def model_name() -> str:
    return chosen().name


def is_available() -> bool:
    return get_encoder() is not None


def embed(question: str) -> HalfVector | None:
    """None while the encoder is away."""
    with suppress(EncoderAway):
        if encoder := get_encoder():
            return HalfVector(encoder.encode_query(question)[0])
    return None


def are_alike(cosine: float) -> bool:
    encoder = get_encoder()
    return encoder is not None and bool(encoder.scale.likeness(np.array(cosine)) >= ALIKE)

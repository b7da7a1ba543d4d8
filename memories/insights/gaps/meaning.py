"""All that gaps know of the encoder."""

from pgvector import HalfVector

from memories.search import model
from memories.search.encoder import get_encoder

# The least cosine between two questions that ask the same thing. It belongs to the model.
ALIKE = 0.88


def model_name() -> str:
    return model.NAME


def is_available() -> bool:
    return get_encoder() is not None


def embed(question: str) -> HalfVector | None:
    """None while the encoder is away."""
    encoder = get_encoder()
    return HalfVector(encoder.encode_query(question)[0]) if encoder else None

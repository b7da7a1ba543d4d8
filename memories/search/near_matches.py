"""What a writer should hear about: memories much like the one just written."""

from contextlib import suppress

from memories.embeddings.base import EncoderAway
from memories.embeddings.local import get_encoder
from memories.models import Memory, Status
from memories.search import vector_index
from memories.search.candidates import Filters
from memories.search.relevance import Confidence, fits
from memories.search.semantic import neighbours

MOST = 3
NEAR = 0.90
RELATED = 0.80


def near_matches(memory: Memory) -> list[Memory]:
    with suppress(EncoderAway):
        if encoder := get_encoder():
            opening = vector_index.encode_opening(memory, encoder)
            return [other for other, _ in neighbours(memory, [opening], encoder, limit=MOST, floor=NEAR)]
    return _alike_in_words(memory)


def _alike_in_words(memory: Memory) -> list[Memory]:
    among = Filters.with_status(Status.ACTIVE, domains=[memory.domain_id])
    found = fits(f"{memory.title} {memory.body}", among, MOST + 1)
    alike = [
        other for other, fit in found.items() if other != memory.pk and fit.confidence != Confidence.WEAK
    ]
    return list(Memory.objects.filter(pk__in=alike[:MOST]))


def most_alike(memory: Memory) -> list[Memory]:
    """Candidates for a reviewer who wants to supersede or merge it."""
    if (encoder := get_encoder()) is None:
        return []
    opening = vector_index.stored(memory, encoder.name)[:1]
    return [other for other, _ in neighbours(memory, opening, encoder, limit=MOST, floor=RELATED)]

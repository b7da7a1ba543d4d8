"""What a writer should hear about: memories much like the one just written."""

from memories.models import Memory, Status
from memories.search import index, model
from memories.search.encoder import get_encoder
from memories.search.lexical import Wording
from memories.search.semantic import neighbours

MOST = 3
ALIKE_IN_WORDS = 0.5


def near_matches(memory: Memory) -> list[Memory]:
    encoder = get_encoder()
    if encoder is None:
        return _alike_in_words(memory)
    # The opening is enough to tell, and the writer is waiting; the worker encodes the rest.
    opening = index.embed(memory, encoder, most=1)
    return [other for other, _ in neighbours(memory, opening, limit=MOST, floor=model.NEAR)]


def _alike_in_words(memory: Memory) -> list[Memory]:
    wording = Wording(f"{memory.title}\n{memory.body}")
    others = Memory.objects.filter(domain_id=memory.domain_id, status=Status.ACTIVE).exclude(pk=memory.pk)
    scores = wording.scores(wording.candidates(others, MOST))
    alike = [other for other, score in scores.items() if score >= ALIKE_IN_WORDS * wording.full_score]
    return list(others.filter(pk__in=alike))


def most_alike(memory: Memory) -> list[Memory]:
    """Candidates for a reviewer who wants to supersede or merge it."""
    opening = memory.vectors.filter(model=model.NAME, chunk=0).values_list("embedding", flat=True)
    return [other for other, _ in neighbours(memory, list(opening), limit=MOST, floor=model.RELATED)]

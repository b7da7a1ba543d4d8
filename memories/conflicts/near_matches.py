"""The older memories that a writer is asked about, since it knows best whether they still hold."""

from contextlib import suppress
from dataclasses import dataclass

from memories.conflicts import pairs, subjects
from memories.conflicts.subjects import ALIKE
from memories.embeddings.base import EncoderAway
from memories.embeddings.local import get_encoder
from memories.models import Memory, Status
from memories.search import vector_index
from memories.search.candidates import Filters
from memories.search.excerpts import excerpt
from memories.search.relevance import Confidence, Query, fits
from memories.search.terms import terms

MOST = 3
# Lower than for a warning: a question costs its writer a few words, once.
WORTH_ASKING = 0.108
EXCERPT = 360


@dataclass(frozen=True)
class NearMatch:
    memory: Memory
    beside: Memory

    @property
    def excerpt(self) -> str:
        lines = (line for line in self.memory.body.splitlines() if line.strip()[:3] not in ("", "```"))
        return excerpt("\n".join(lines), set(terms(f"{self.beside.title} {self.beside.body}")), EXCERPT)


def near_matches(memory: Memory) -> list[NearMatch]:
    found = [other for other in _on_the_subject(memory) if subjects.may_meet(memory, other)][:MOST]
    answered = pairs.answers(memory) if found else {}
    return [NearMatch(other, memory) for other in found if other not in answered]


def _on_the_subject(memory: Memory) -> list[Memory]:
    with suppress(EncoderAway):
        if encoder := get_encoder():
            near = subjects.nearest_older(memory, vector_index.encode_opening(memory, encoder), encoder)
            return [one.memory for one in near if one.standing >= WORTH_ASKING or one.likeness >= ALIKE]
    among = Filters.with_status(Status.ACTIVE, domains=[memory.domain_id])
    found = fits(Query(f"{memory.title} {memory.body}"), among, MOST + 1)
    alike = [other for other, fit in found.items() if fit.confidence != Confidence.WEAK]
    older = Memory.objects.filter(pk__in=alike[: MOST + 1], written_at__lt=memory.written_at)
    return [one for one in older if not one.is_of_a_commit]

"""How well memories fit a query: meaning and wording, each standardised, then added."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from memories.models import Memory
from memories.search import model
from memories.search.encoder import get_encoder
from memories.search.lexical import Wording
from memories.search.semantic import Meaning

MEANING_WEIGHT = 0.85
CANDIDATES = 50
# The share of a query's wording that shows a match whatever the cosine says.
WELL_WORDED = 0.4
# In deviations: what matching every word stands in for while a memory has no vector.
UNENCODED_BEST = 4
# The end of a long query is as often noise as it is the question.
ENDING_HANDICAP = 1


@dataclass(frozen=True)
class Fit:
    score: float
    is_weak: bool


def fits(query: str, among: QuerySet[Memory], limit: int) -> dict[UUID, Fit]:
    """The memories that have something to do with the query, best first."""
    encoder = get_encoder()
    meanings = [Meaning(one) for one in encoder.encode_query(query)] if encoder else []
    wording = Wording(query)
    wanted = max(limit, CANDIDATES)

    cosines = [meaning.nearest(among, wanted) for meaning in meanings]
    candidates = set(wording.candidates(among, wanted)).union(*cosines)
    for meaning, known in zip(meanings, cosines, strict=True):
        known |= meaning.cosines(candidates - known.keys())

    found = {}
    for memory, score in wording.scores(candidates).items():
        own = [
            (meaning, known[memory])
            for meaning, known in zip(meanings, cosines, strict=True)
            if memory in known
        ]
        if fit := _fit(wording, score, own):
            found[memory] = fit
    return dict(sorted(found.items(), key=lambda item: -item[1].score)[:limit])


def _fit(wording: Wording, score: float, cosines: list[tuple[Meaning, float]]) -> Fit | None:
    coverage = min(score / wording.full_score, 1) if score else 0
    cosine = max((cosine for _, cosine in cosines), default=0)
    if not coverage and cosine < model.UNRELATED:
        return None
    by_meaning = max(
        (meaning.standardise(one) - place * ENDING_HANDICAP for place, (meaning, one) in enumerate(cosines)),
        default=coverage * UNENCODED_BEST,
    )
    return Fit(
        score=MEANING_WEIGHT * by_meaning + (1 - MEANING_WEIGHT) * wording.standardise(score),
        is_weak=cosine < model.RELATED and coverage < WELL_WORDED,
    )

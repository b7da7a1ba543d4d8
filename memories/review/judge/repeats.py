"""Whether two notes say the same, so that one of them would do."""

from memories.review.judge.claims import terms_of
from memories.review.judge.reading import Reading
from memories.review.judge.vocabulary import LIGHT_TERMS

SIMILARITY = 0.93
SHARED_TERMS = 0.65


def is_repeat(first: Reading, second: Reading, similarity: float) -> bool:
    return similarity >= SIMILARITY and _adds_nothing(first, second) and _adds_nothing(second, first)


def _adds_nothing(reading: Reading, other: Reading) -> bool:
    terms = terms_of(token for claim in reading.body for token in claim.tokens) - LIGHT_TERMS
    denied, their_denied = (
        terms_of(t for claim in each.body for t in claim.denied) for each in (reading, other)
    )
    return (
        bool(terms)
        and len(terms & other.terms) >= SHARED_TERMS * len(terms)
        and all(
            other.mentioning(token) for token in reading.tokens if token.value and token.value.kind != "order"
        )
        and (not denied or bool(their_denied) or not denied & other.terms)
        and reading.topic - LIGHT_TERMS <= other.terms
    )

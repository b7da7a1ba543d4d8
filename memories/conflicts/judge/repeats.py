"""Whether two notes say the same, so that one of them would do."""

from memories.conflicts.judge.text.claims import terms_of
from memories.conflicts.judge.text.reading import Reading
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS, words

SIMILARITY = 0.93
SHARED_TERMS = 0.65
PLACES = words("for of on in to")


def is_repeat(first: Reading, second: Reading, similarity: float) -> bool:
    both_ways = ((first, second), (second, first))
    return (
        similarity >= SIMILARITY
        and all(_adds_nothing(*pair) and _denies_nothing_more(*pair) for pair in both_ways)
        and not all(_has_its_own_subject(*pair) for pair in both_ways)
    )


def _adds_nothing(reading: Reading, other: Reading) -> bool:
    terms = terms_of(token for claim in reading.body for token in claim.tokens) - LIGHT_TERMS
    if len(terms) < len(reading.title.terms - LIGHT_TERMS):
        # The title is where this note makes its point.
        terms = reading.title.terms - LIGHT_TERMS - terms
    values = (token for token in reading.tokens if token.value and token.kind != "order")
    return (
        len(terms & other.terms) >= SHARED_TERMS * max(len(terms), 1)
        and reading.topic - LIGHT_TERMS <= other.terms
        and all(map(other.mentioning, values))
    )


def _denies_nothing_more(reading: Reading, other: Reading) -> bool:
    denied = terms_of(token for claim in reading.body for token in claim.denied)
    return denied.isdisjoint(other.terms) or any(claim.denied for claim in other.body)


def _has_its_own_subject(reading: Reading, other: Reading) -> bool:
    """The same sentence about another service is no repeat."""
    for claim in reading.body:
        opening = [token for token in claim.tokens if token.is_content][:1]
        if (terms_of(claim.subject or opening) | claim.following(PLACES)) - other.terms:
            return True
    return False

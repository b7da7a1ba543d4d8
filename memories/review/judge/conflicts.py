"""Finds the clash, if any, that is sure enough to put before a person."""

from collections.abc import Iterator
from heapq import nlargest
from itertools import islice

from memories.review.judge.clashes import Clash, clashes, is_answered
from memories.review.judge.doubts import match_needed
from memories.review.judge.repositories import has_outside_subject
from memories.review.judge.scope import differ_in_scope
from memories.review.judge.subject import match
from memories.review.judge.text.reading import Reading, Side
from memories.review.judge.text.vocabulary import LIGHT_TERMS

# These bound the work on two huge notes. Rules are compared before details, so it is details that are cut.
MOST_COMPARISONS = 1000
MOST_CLASHES = 2000
MOST_EXAMINED = 40


def surest_clash(first: Reading, second: Reading, similarity: float) -> Clash | None:
    found = nlargest(MOST_EXAMINED, islice(candidates(first, second), MOST_CLASHES), key=match)
    return next((clash for clash in found if _stands(clash, similarity)), None)


def _stands(clash: Clash, similarity: float) -> bool:
    if clash.rule.reading.is_of_another_repo(clash.other.reading) and not has_outside_subject(clash):
        return False
    is_close = match(clash) >= match_needed(clash, similarity)
    return is_close and not differ_in_scope(clash) and not is_answered(clash)


def candidates(first: Reading, second: Reading) -> Iterator[Clash]:
    for rule, other in islice(_comparisons(first, second), MOST_COMPARISONS):
        yield from clashes(rule, other)


def _comparisons(first: Reading, second: Reading) -> Iterator[tuple[Side, Side]]:
    for own, other in ((first, second), (second, first)):
        for rule in own.rules:
            yield from ((Side(own, rule), Side(other, claim)) for claim in other.claims)
    if not any(reading.is_short or reading.is_tutorial for reading in (first, second)):
        for detail in first.claims:
            terms = detail.terms - LIGHT_TERMS
            close = (claim for claim in second.claims if len(terms & claim.terms) > 1)
            yield from ((Side(first, detail), Side(second, claim)) for claim in close)

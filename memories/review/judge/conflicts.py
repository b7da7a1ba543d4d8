"""Finds the clash, if any, that is sure enough to put before a person."""

from collections.abc import Iterator
from itertools import islice

from memories.review.judge.claims import Claim, values_of
from memories.review.judge.clashes import Clash, Kind, clashes
from memories.review.judge.reading import Reading, Side
from memories.review.judge.rivals import NAMED
from memories.review.judge.scope import differ_in_scope, has_outside_subject
from memories.review.judge.subject import both_add_something, coverage, subject_presence
from memories.review.judge.vocabulary import LIGHT_TERMS

# Bounds the work on two huge notes. Central claims come first, so only details are cut.
MOST_COMPARISONS = 1500
MOST_CLASHES = 200
# Below this similarity the notes are on different topics, and the words must match the better for it.
ON_TOPIC = 0.85


def surest_clash(first: Reading, second: Reading, similarity: float) -> Clash | None:
    standing = [
        clash
        for clash in islice(candidates(first, second), MOST_CLASHES)
        if _support(clash) >= _needed(clash, similarity) and not differ_in_scope(clash)
    ]
    if first.is_of_another_repo(second):
        standing = [clash for clash in standing if has_outside_subject(clash)]
    return max(standing, key=_support, default=None)


def candidates(first: Reading, second: Reading) -> Iterator[Clash]:
    for rule, other in islice(_comparisons(first, second), MOST_COMPARISONS):
        yield from clashes(rule, other)


def _comparisons(first: Reading, second: Reading) -> Iterator[tuple[Side, Side]]:
    for own, other in ((first, second), (second, first)):
        for rule in own.rules:
            yield from ((Side(own, rule), Side(other, claim)) for claim in other.claims)
    if not (first.is_short or second.is_short or first.is_tutorial or second.is_tutorial):
        for detail in first.claims:
            yield from (
                (Side(first, detail), Side(second, claim))
                for claim in second.claims
                if _are_close(detail, claim)
            )


def _are_close(claim: Claim, other: Claim) -> bool:
    return len((claim.terms & other.terms) - LIGHT_TERMS) >= 2


def _support(clash: Clash) -> float:
    """A rule need only be found in the other note. Two details must each be found in the other."""
    forward = coverage(clash, clash.rule, clash.other)
    backward = coverage(clash, clash.other, clash.rule)
    if not clash.rule.claim.is_central or clash.other.reading.is_tutorial:
        return min(forward, backward)
    return (forward + backward) / 2 if clash.other.reading.is_short else forward


def _needed(clash: Clash, similarity: float) -> float:
    is_named = any(value.kind in NAMED for value in values_of(clash.disputed))
    doubts = [
        (0.15, clash.kind is Kind.NEGATION),
        (0.20, clash.kind is Kind.NEGATION and both_add_something(clash)),
        (0.10, clash.other.claim.is_central and subject_presence(clash.mirrored) == 0),
        (-0.10, clash.kind is Kind.REPLACEMENT),
        (0.10, clash.kind is Kind.CHOICE),
        (0.05, is_named),
        (0.20, not clash.rule.claim.is_central or clash.other.reading.is_tutorial),
        (0.20, subject_presence(clash) < 0.5),
    ]
    return (
        0.3
        + sum(weight for weight, applies in doubts if applies)
        + min(0.2, 3 * max(0.0, ON_TOPIC - similarity))
    )

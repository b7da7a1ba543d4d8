"""How far two clashing claims speak of the same thing."""

import math

from memories.conflicts.judge.clashes import Clash
from memories.conflicts.judge.text.claims import terms_of
from memories.conflicts.judge.text.reading import Side
from memories.conflicts.judge.text.token import Token
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS

# What a term is worth, by where the other note has it.
IN_CLAIM, IN_SENTENCE_OR_TITLE, NEARBY, ELSEWHERE = 1.0, 0.8, 0.6, 0.4
# Keeps a subject of one word from counting as a perfect match.
SMOOTHING = 0.5


def match(clash: Clash) -> float:
    """From 0 to 1. A rule need only be found in an account; two details must each be found in the other."""
    forward, backward = map(_coverage, clash.both_ways)
    if not clash.rule.claim.is_central or clash.other.reading.is_tutorial:
        return min(forward, backward)
    return (forward + backward) / 2 if clash.other.reading.is_short else forward


def subject_presence(clash: Clash) -> float:
    """How near its own claim the other note has the words that the rule is about."""
    return min(
        (max(_presence(term, clash.other) for term in token.terms) for token in topic(clash)), default=1
    )


def topic(clash: Clash) -> list[Token]:
    """A rule that opens with a word of its own title is about that word."""
    claim = clash.rule.claim
    # "It takes a minute" is about whatever the sentence before it was.
    tokens = claim.tokens if claim.terms - LIGHT_TERMS else claim.previous.tokens
    opening = [
        token
        for token in tokens
        if token.is_content and token.kind != "bound" and token not in clash.disputed
    ]
    return [token for token in opening[:2] if token.terms[0] in clash.rule.reading.topic]


def _coverage(clash: Clash) -> float:
    claim = terms_of(token for token in clash.rule.claim.tokens if token not in clash.disputed)
    title = clash.rule.reading.title.terms - (terms_of(clash.disputed) - claim)
    # A word in both the claim and the title is surely the subject; one in either may be.
    weights = {term: (term in claim) + (term in title) / 2 for term in (claim | title) - LIGHT_TERMS}
    found = math.fsum(weight * _presence(term, clash.other) for term, weight in weights.items())
    return found / (sum(weights.values()) + SMOOTHING)


def _presence(term: str, side: Side) -> float:
    if term in side.claim.terms:
        return IN_CLAIM
    if term in side.claim.sentence.terms or term in side.reading.title.terms:
        return IN_SENTENCE_OR_TITLE
    if term in side.claim.previous.terms:
        return NEARBY
    return ELSEWHERE if term in side.reading.terms else 0

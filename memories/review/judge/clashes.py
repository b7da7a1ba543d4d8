"""Pairs of claims that would disagree, were they about the same thing."""

from collections.abc import Iterator
from dataclasses import dataclass

from memories.review.judge.alternatives import SCOPES
from memories.review.judge.claims import Claim, Reading, terms_of
from memories.review.judge.tokens import Token
from memories.review.judge.vocabulary import LIGHT_TERMS


@dataclass(frozen=True)
class Clash:
    kind: str
    rule: Claim
    other: Claim
    disputed: tuple[Token, ...] = ()


def clashes(rule: Claim, own: Reading, other: Reading) -> Iterator[Clash]:
    values = [t for t in rule.held if t.value and t.value.kind not in SCOPES and not other.holds(t.value)]
    for claim in other.claims:
        for ours in values:
            for theirs in claim.held:
                if (
                    theirs.value
                    and ours.value
                    and theirs.value.kind == ours.value.kind
                    and not own.holds(theirs.value)
                ):
                    yield Clash("another value", rule, claim, (ours, theirs))
        denied = terms_of(rule.denied) - LIGHT_TERMS
        if denied and not claim.denied and denied <= terms_of(claim.held):
            yield Clash("a negation", rule, claim)
        denied = terms_of(claim.denied) - LIGHT_TERMS
        if denied and not rule.denied and denied <= terms_of(rule.held):
            yield Clash("a negation", rule, claim)

"""Pairs of claims that would disagree, were they about the same thing."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import product

from memories.conflicts.judge.agreement import also_holds, also_rejects, draws_a_distinction, still_uses
from memories.conflicts.judge.phrases import is_reordered, rival_phrases
from memories.conflicts.judge.rivals import are_rivals
from memories.conflicts.judge.text.alternatives import SCOPES
from memories.conflicts.judge.text.claims import Claim, includes, terms_of
from memories.conflicts.judge.text.reading import Side
from memories.conflicts.judge.text.token import Token
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS


class Kind(StrEnum):
    VALUE = "another value"
    CHOICE = "another choice"
    ORDER = "another order"
    NEGATION = "a negation"
    REPLACEMENT = "a replacement"
    CONTRADICTION = "a contradiction"
    """Nothing in the words shows it, so it takes inference."""


@dataclass(frozen=True)
class Clash:
    kind: Kind
    rule: Side
    other: Side
    disputed: tuple[Token, ...] = ()
    """The values in dispute, which are no part of the subject."""

    @property
    def mirrored(self) -> "Clash":
        return Clash(self.kind, self.other, self.rule, self.disputed)

    @property
    def both_ways(self) -> tuple["Clash", "Clash"]:
        return self, self.mirrored

    def is_foreign(self, token: Token) -> bool:
        """Whether this is a word of the rule's subject that the other note never uses."""
        return (
            token.is_content
            and token not in self.disputed
            and self.other.reading.terms.isdisjoint(token.terms)
        )


def clashes(rule: Side, other: Side) -> Iterator[Clash]:
    if other.is_label:
        return
    for ours, theirs in product(rule.claim.values, other.claim.values):
        if are_rivals(rule.claim, ours, other.claim, theirs):
            yield Clash(Kind.VALUE, rule, other, (ours, theirs))
    for phrases in rival_phrases(rule, other):
        yield Clash(Kind.CHOICE, rule, other, phrases)
    if is_reordered(rule.claim, other.claim):
        yield Clash(Kind.ORDER, rule, other)
    for holder, opponent in ((rule, other), (other, rule)):
        if _affirms(holder.claim, opponent.claim) and not draws_a_distinction(holder, opponent):
            yield Clash(Kind.NEGATION, rule, other)
        if _is_replaced(holder, opponent):
            yield Clash(Kind.REPLACEMENT, rule, other)


def is_answered(clash: Clash) -> bool:
    """Whether either note also holds the other's value. It searches both, so it is asked last."""
    if clash.kind is not Kind.VALUE:
        return False
    ours, theirs = clash.disputed
    return also_holds(clash.other, ours, clash.rule) or also_holds(clash.rule, theirs, clash.other)


def _affirms(claim: Claim, denial: Claim) -> bool:
    denied = [token for token in denial.denied if token.is_content or token.value]
    if not denied:
        return False
    opens_with_verb = denial.denied[0].text in ("not", "never") and denied[0] in denial.denied[:2]
    if claim.denied_terms & terms_of(denied) - LIGHT_TERMS:
        return False
    # "Never retry on 400" and "never deploy on Friday" deny nothing about other codes and days.
    if any(token.value and not includes(claim.tokens, token) for token in denied[:5]):
        return False
    stated = [token for token in denied if includes(claim.tokens, token)]
    if not includes(claim.held, denied[0]):
        # The verb may be another, as long as all that it acts on is the same.
        return (
            opens_with_verb and len(denied) > 2 and stated == denied[1:] and includes(claim.held, denied[1])
        )
    held = claim.held_terms - LIGHT_TERMS
    return len(stated) > len(denied) / 2 or (len(held) > 1 and held <= terms_of(denied))


def _is_replaced(holder: Side, mover: Side) -> bool:
    former = [token for token in mover.claim.former if token.value or token.is_content]
    named = [token for token in former if token.value and token.value.kind not in SCOPES]
    # Of "from Java 17" it is the 17 that was left.
    named = [token for token in named if token.is_figure] or named
    # Without a name to go by, "the legacy importer is gone" takes all its words to recognise.
    if not named and not terms_of(former) <= holder.claim.held_terms:
        return False
    return any(
        (not named or includes(holder.claim.held, token))
        and not still_uses(mover, token)
        and not also_rejects(holder.reading, token)
        for token in named or former
    )

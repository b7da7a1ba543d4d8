"""Pairs of claims that would disagree, were they about the same thing."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from memories.review.judge.agreement import also_holds, also_rejects, draws_a_distinction, still_uses
from memories.review.judge.alternatives import SCOPES
from memories.review.judge.claims import Claim, includes, terms_of
from memories.review.judge.phrases import is_reordered, rival_phrases
from memories.review.judge.reading import Side
from memories.review.judge.rivals import are_rivals
from memories.review.judge.token import Token
from memories.review.judge.vocabulary import LIGHT_TERMS


class Kind(StrEnum):
    VALUE = "another value"
    CHOICE = "another choice"
    ORDER = "another order"
    NEGATION = "a negation"
    REPLACEMENT = "a replacement"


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


def clashes(rule: Side, other: Side) -> Iterator[Clash]:
    if other.is_label:
        return
    for values in _rival_values(rule, other):
        yield Clash(Kind.VALUE, rule, other, values)
    for phrases in rival_phrases(rule, other):
        yield Clash(Kind.CHOICE, rule, other, phrases)
    if is_reordered(rule.claim, other.claim):
        yield Clash(Kind.ORDER, rule, other)
    for holder, opponent in ((rule, other), (other, rule)):
        if _affirms(holder.claim, opponent.claim) and not draws_a_distinction(holder, opponent):
            yield Clash(Kind.NEGATION, rule, other)
        if _is_replaced(holder, opponent):
            yield Clash(Kind.REPLACEMENT, rule, other)


def _rival_values(rule: Side, other: Side) -> Iterator[tuple[Token, Token]]:
    for ours in rule.claim.values:
        for theirs in other.claim.values:
            if are_rivals(rule.claim, ours, other.claim, theirs) and not (
                also_holds(other, ours, rule) or also_holds(rule, theirs, other)
            ):
                yield ours, theirs


def _affirms(claim: Claim, denial: Claim) -> bool:
    denied = [token for token in denial.denied if token.is_content or token.value]
    if not denied:
        return False
    verb_first = denied[0] in denial.denied[:2] and denial.denied[0].text in ("not", "never")
    if terms_of(claim.denied) & terms_of(denied) - LIGHT_TERMS:
        return False
    # "Never retry on 400" and "never deploy on Friday" deny nothing about other codes and days.
    if any(
        token.value and token.value.kind != "order" and not includes(claim.sentence.tokens, token)
        for token in denied[:3]
    ):
        return False
    stated = [token for token in denied if includes(claim.tokens, token)]
    if not includes(claim.held, denied[0]):
        # The verb may be another, as long as all that it acts on is the same.
        return verb_first and len(denied) > 2 and stated == denied[1:] and includes(claim.held, denied[1])
    held = terms_of(claim.held) - LIGHT_TERMS
    return len(stated) > len(denied) / 2 or (len(held) > 1 and held <= terms_of(denied))


def _is_replaced(holder: Side, mover: Side) -> bool:
    former = [token for token in mover.claim.former if token.value or token.is_content]
    named = [token for token in former if token.value and token.value.kind not in SCOPES]
    # Of "from Java 17" it is the 17 that was left.
    named = [token for token in named if not token.terms] or named
    # Without a name to go by, "the legacy importer is gone" takes all its words to recognise.
    if not named and not terms_of(former) <= terms_of(holder.claim.held):
        return False
    return any(
        (not named or includes(holder.claim.held, token))
        and not still_uses(mover, token)
        and not also_rejects(holder.reading, token)
        for token in named or former
    )

"""Disagreements in plain words, which have no shape to know them by but fill the same place."""

from collections.abc import Iterator
from itertools import takewhile

from memories.conflicts.judge.text.claims import Claim, terms_of
from memories.conflicts.judge.text.reading import Side
from memories.conflicts.judge.text.token import Token
from memories.conflicts.judge.text.vocabulary import ARTICLES, LIGHT_TERMS, terms

LINKS = {
    word: group.split()[0]
    for group in ("in into", "as", "to", "from", "is are", "with by via through using use uses")
    for word in group.split()
}
# "The policy is X" has one answer; "the API is X" has many.
ATTRIBUTES = terms(
    "policy strategy mode level format type method algorithm name prefix default key unit language"
)


def rival_phrases(rule: Side, other: Side) -> Iterator[tuple[Token, ...]]:
    """Such as "estimated in story points" against "estimate tickets in days"."""
    for link, head, ours in _answers(rule.claim):
        for their_link, their_head, theirs in _answers(other.claim):
            same_question = link == their_link and bool(head & their_head)
            if same_question and not _mentions(other, ours) and not _mentions(rule, theirs):
                yield (*ours, *theirs)


def _answers(claim: Claim) -> Iterator[tuple[str, frozenset[str], list[Token]]]:
    """Each linking word, with the terms that lead up to it and the phrase that follows."""
    held = [] if claim.is_an_offer else [token for token in claim.held if token.text not in ARTICLES]
    for index, token in enumerate(held):
        if (link := LINKS.get(token.text)) is None:
            continue
        head = terms_of(held[max(index - 4, 0) : index])
        phrase = list(takewhile(lambda word: word.is_content, held[index + 1 : index + 4]))
        if phrase and head - LIGHT_TERMS and (link != "is" or ATTRIBUTES.intersection(held[index - 1].terms)):
            yield link, head - LIGHT_TERMS, phrase


def _mentions(side: Side, phrase: list[Token]) -> bool:
    wanted = terms_of(phrase) - LIGHT_TERMS
    in_part = not side.claim.terms.isdisjoint(phrase[0].terms)
    return in_part or any(len(wanted & claim.held_terms) > len(wanted) / 2 for claim in side.reading.claims)


def is_reordered(claim: Claim, other: Claim) -> bool:
    """Such as "validate before saving" against "save before validating", or "validate after saving"."""
    ours, theirs = _steps(claim), _steps(other)
    if ours is None or theirs is None:
        return False
    crossed = len(ours[0] & theirs[1]), len(ours[1] & theirs[0])
    return all(crossed) and sum(crossed) > len(ours[0] & theirs[0]) + len(ours[1] & theirs[1])


def _steps(claim: Claim) -> tuple[frozenset[str], frozenset[str]] | None:
    """The terms of what comes first, and of what comes second."""
    for token in claim.values:
        if token.value and token.value.kind == "order":
            left, right = (terms_of(part) - LIGHT_TERMS for part in (claim.before(token), claim.after(token)))
            return (left, right) if token.value.key == "before" else (right, left)
    return None

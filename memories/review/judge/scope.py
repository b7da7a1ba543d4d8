"""Signs that two claims, however alike, are about different things."""

from itertools import pairwise

from memories.review.judge.alternatives import SCOPES
from memories.review.judge.claims import includes, values_of
from memories.review.judge.clashes import Clash, Kind
from memories.review.judge.reading import Side
from memories.review.judge.rivals import NAMED
from memories.review.judge.subject import subject_presence
from memories.review.judge.token import EDGE, Token
from memories.review.judge.values import MEASURES
from memories.review.judge.vocabulary import words

OUTSIDE = words("address host mailbox")
SHARED = words("shared company company-wide org-wide organisation organization central")


def differ_in_scope(clash: Clash) -> bool:
    return any(
        sign(clash)
        for sign in (
            _has_foreign_subject,
            _in_other_settings,
            _name_other_things,
            _qualify_differently,
            _swap_subjects,
            _have_own_subjects,
        )
    )


def has_outside_subject(clash: Clash) -> bool:
    """Whether the claims are about something that two repositories can have in common."""
    ours, theirs = clash.rule.claim.sentence.tokens, clash.other.claim.sentence.tokens
    if any(token.text in ("this", "here") for token in ours + theirs):
        return False
    kinds = {value.kind for value in values_of(clash.disputed)}
    shares_a_name = any(
        token.value and token.value.kind in ("name", "host") and includes(theirs, token) for token in ours
    )
    return (
        bool(kinds & OUTSIDE)
        or any(token.text in SHARED for token in ours + theirs)
        or (shares_a_name and bool(kinds & MEASURES))
    )


def _has_foreign_subject(clash: Clash) -> bool:
    return subject_presence(clash) == 0


def _have_own_subjects(clash: Clash) -> bool:
    """Each claim's subject has a word that the other note never uses."""
    return all(
        any(
            token not in clash.disputed and other.reading.terms.isdisjoint(token.terms)
            for token in side.claim.subject
        )
        for side, other in ((clash.rule, clash.other), (clash.other, clash.rule))
    )


def _swap_subjects(clash: Clash) -> bool:
    """The same wording around two words that the other note never uses: "Checkout runs …", "Search runs …"."""
    return bool(_own_places(clash, clash.rule, clash.other) & _own_places(clash, clash.other, clash.rule))


def _own_places(clash: Clash, side: Side, other: Side) -> set[tuple[str, str]]:
    tokens = [token for token in side.claim.tokens if token.text not in ("the", "a", "an", "our")]
    return {
        (before.text, after.text if not after.value else after.kind)
        for before, token, after in zip([EDGE, *tokens], tokens, [*tokens[1:], EDGE], strict=False)
        if token.is_content
        and token not in clash.disputed
        and (
            before.text in ("for", "of", "on", "in") or (before is EDGE and after.text.endswith(("s", "are")))
        )
        and other.reading.terms.isdisjoint(token.terms)
    }


def _in_other_settings(clash: Clash) -> bool:
    ours, theirs = _settings(clash.rule), _settings(clash.other)
    return any(ours[kind].isdisjoint(theirs[kind]) for kind in ours.keys() & theirs.keys())


def _settings(side: Side) -> dict[str, set[str | float]]:
    """The environment, platform and so on that a claim is made for; the closest mention counts."""
    claim, found = side.claim, {}
    widest = side.reading.tokens if side.reading.is_short else claim.previous.tokens
    for tokens in (widest, side.reading.title.tokens, claim.sentence.tokens, claim.tokens):
        values = [value for value in values_of(tokens) if value.kind in SCOPES]
        found |= {value.kind: {same.key for same in values if same.kind == value.kind} for value in values}
    return found


def _name_other_things(clash: Clash) -> bool:
    """Besides what is in dispute, each names something that the other does not: two endpoints, two versions."""
    return bool(_own_kinds(clash, clash.rule, clash.other) & _own_kinds(clash, clash.other, clash.rule))


def _own_kinds(clash: Clash, side: Side, other: Side) -> set[str]:
    theirs = other.claim.sentence.tokens + other.reading.title.tokens
    return {
        token.value.kind
        for token in side.claim.tokens
        if token.value
        and (token.value.kind in NAMED or token.value.kind in ("version", "status", "region"))
        and token not in clash.disputed
        and not includes(theirs, token)
        and (clash.kind == Kind.VALUE or token not in side.claim.held or not side.claim.former)
    }


def _qualify_differently(clash: Clash) -> bool:
    """The same noun under two modifiers: access tokens and refresh tokens."""
    ours, theirs = _modifiers(clash, clash.rule), _modifiers(clash, clash.other)
    return any(
        ours[noun].isdisjoint(_context(clash.other)) and theirs[noun].isdisjoint(_context(clash.rule))
        for noun in ours.keys() & theirs.keys()
    )


def _context(side: Side) -> frozenset[str]:
    return side.claim.terms | side.reading.title.terms


def _modifiers(clash: Clash, side: Side) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for tokens in (side.reading.title.tokens, side.claim.sentence.tokens, side.claim.tokens):
        here: dict[str, set[str]] = {}
        for modifier, noun in pairwise(tokens):
            if tokens is side.reading.title.tokens and (
                side.claim.terms.isdisjoint(noun.terms) or not side.claim.terms.isdisjoint(modifier.terms)
            ):
                continue
            if (
                noun.is_content
                and not noun.text.endswith(("ed", "ing"))
                and _can_modify(modifier)
                and not includes(clash.disputed, modifier)
            ):
                here.setdefault(noun.terms[0], set()).update(modifier.terms)
        found |= here
    return found


def _can_modify(token: Token) -> bool:
    return token.is_content and not token.text.endswith(("s", "ed", "ly")) or token.text.endswith("ss")

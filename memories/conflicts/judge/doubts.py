"""Weaker signs of two different subjects. Each raises the match that a clash needs in order to stand."""

import re

from memories.conflicts.judge.clashes import Clash, Kind
from memories.conflicts.judge.modifiers import other_note_is_about_a_sibling
from memories.conflicts.judge.rivals import NAMED
from memories.conflicts.judge.subject import NEARBY, subject_presence
from memories.conflicts.judge.text.claims import Claim, terms_of
from memories.conflicts.judge.text.token import Token
from memories.conflicts.judge.text.values import ratio
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS, term

LEAST_MATCH = 0.15
RECURRING = re.compile(r"\b(?:every|each|once)\b|ly$")


def match_needed(clash: Clash, similarity: float) -> float:
    return LEAST_MATCH + _off_topic(clash, similarity) + doubt(clash)


def doubt(clash: Clash) -> float:
    return sum(weight for sign, weight in DOUBTS.items() if sign(clash))


def _off_topic(clash: Clash, similarity: float) -> float:
    """The further apart the vectors, the better the words must match. The figures belong to the model."""
    if clash.other.reading.is_short:
        return min(0.5, 5 * max(0.0, 0.90 - similarity))
    # A claim buried in a long account hardly moves its vector.
    return min(0.2, 3 * max(0.0, 0.87 - similarity))


def _is_a_negation(clash: Clash) -> bool:
    """It takes shared words to find one at all, so they prove less."""
    return clash.kind is Kind.NEGATION


def _is_a_replacement(clash: Clash) -> bool:
    """One note leaves the very thing that the other uses, which is seldom chance."""
    return clash.kind is Kind.REPLACEMENT


def _is_a_choice(clash: Clash) -> bool:
    return clash.kind is Kind.CHOICE


def _is_a_detail(clash: Clash) -> bool:
    return not clash.rule.claim.is_central or clash.other.reading.is_tutorial


def _is_a_name_in_a_tutorial(clash: Clash) -> bool:
    is_named = any(token.kind in NAMED for token in clash.disputed)
    return is_named and any(side.reading.teaches for side in (clash.rule, clash.other))


def _share_a_single_word(clash: Clash) -> bool:
    """Much of a team's memory is about "tests" or "the database"."""
    ours, theirs = (
        side.claim.sentence.terms | side.reading.title.terms for side in (clash.rule, clash.other)
    )
    shared = (ours & (theirs | clash.other.claim.previous.terms)) - LIGHT_TERMS
    return len(shared) < 2 and any(map(clash.is_foreign, clash.rule.claim.tokens))


def _are_names_of_two_kinds(clash: Clash) -> bool:
    """Two package managers compete for one job. A path and a product seldom do."""
    kinds = {token.kind for token in clash.disputed}
    return clash.kind is Kind.VALUE and len(kinds) > 1 and kinds <= NAMED


def _denies_something_else(clash: Clash) -> bool:
    """Upload to Sentry; never upload to the CDN."""
    sides = ((each, each.rule.claim.denied or each.rule.claim.held) for each in clash.both_ways)
    return _is_a_negation(clash) and all(any(map(each.is_foreign, tokens)) for each, tokens in sides)


def _both_are_short_and_add_something(clash: Clash) -> bool:
    return clash.other.reading.is_short and _both_add_something(clash)


def _both_add_something(clash: Clash) -> bool:
    return all(any(map(each.is_foreign, each.rule.claim.tokens)) for each in clash.both_ways)


def _subject_is_far_away(clash: Clash) -> bool:
    return subject_presence(clash) < NEARBY


def _subject_has_its_own_sentence(clash: Clash) -> bool:
    """The other note does speak of the rule's subject, but somewhere else."""
    other = clash.other
    subject = terms_of(token for token in clash.rule.claim.subject if token not in clash.disputed)
    missing = subject - LIGHT_TERMS - other.claim.sentence.terms - other.reading.title.terms
    if other.claim.refers_back:
        missing -= other.claim.previous.terms
    return any(missing & terms_of(claim.subject) for claim in other.reading.claims if claim.is_current)


def _other_note_has_its_own_topic(clash: Clash) -> bool:
    return clash.other.claim.is_central and subject_presence(clash.mirrored) == 0


def _other_claim_has_its_own_subject(clash: Clash) -> bool:
    subject = clash.other.claim.subject
    return bool(subject) and all(map(clash.mirrored.is_foreign, subject))


def _both_have_their_own_subjects(clash: Clash) -> bool:
    return all(any(map(each.is_foreign, each.rule.claim.subject)) for each in clash.both_ways)


def _amounts_are_far_apart(clash: Clash) -> bool:
    """A setting is seldom changed more than thirtyfold."""
    values = [token.value for token in clash.disputed if token.value]
    return clash.kind is Kind.VALUE and ratio(*values) > 30


def _only_one_recurs(clash: Clash) -> bool:
    """Renewed every ten seconds, and expired after thirty."""
    if clash.kind is not Kind.VALUE or clash.disputed[0].kind != "duration":
        return False
    ours, theirs = clash.disputed
    return _recurs(clash.rule.claim, ours) != _recurs(clash.other.claim, theirs)


def _recurs(claim: Claim, duration: Token) -> bool:
    wording = " ".join(token.text for token in (*claim.before(duration)[:1], duration))
    return bool(RECURRING.search(wording)) or term("interval") in claim.terms


# Fitted to the first writer's pairs, in steps of 0.05 so as not to fit them too well.
DOUBTS = {
    _is_a_replacement: -0.15,
    _is_a_negation: 0.1,
    _is_a_choice: 0.1,
    _is_a_detail: 0.3,
    _is_a_name_in_a_tutorial: 0.15,
    _are_names_of_two_kinds: 0.15,
    _amounts_are_far_apart: 0.35,
    _only_one_recurs: 0.2,
    _share_a_single_word: 0.1,
    _denies_something_else: 0.35,
    _both_are_short_and_add_something: 0.05,
    _subject_is_far_away: 0.2,
    _subject_has_its_own_sentence: 0.2,
    _other_note_has_its_own_topic: 0.2,
    _other_claim_has_its_own_subject: 0.2,
    _both_have_their_own_subjects: 0.1,
    other_note_is_about_a_sibling: 0.1,
}

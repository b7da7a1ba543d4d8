"""One noun under two modifiers is two things: access tokens and refresh tokens."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from memories.conflicts.judge.clashes import Clash
from memories.conflicts.judge.text.claims import includes
from memories.conflicts.judge.text.token import Token

Modifiers = dict[str, set[str]]


def qualify_differently(clash: Clash) -> bool:
    ours, theirs = map(_closest_modifiers, clash.both_ways)
    return any(
        ours[noun].isdisjoint(clash.other.context) and theirs[noun].isdisjoint(clash.rule.context)
        for noun in ours.keys() & theirs.keys()
    )


def other_note_is_about_a_sibling(clash: Clash) -> bool:
    """The rule is about the search service; the other note has a billing service, and no search at all."""
    ours = _modifiers(
        pair for pair in _compounds(clash, clash.rule.claim.tokens) if clash.is_foreign(pair[0])
    )
    theirs = clash.other.reading.tokens
    return any(
        noun.terms[0] in ours and clash.mirrored.is_foreign(word) for word, noun in _compounds(clash, theirs)
    )


def _closest_modifiers(clash: Clash) -> Modifiers:
    claim = clash.rule.claim
    # The title and the rest of the sentence add what the claim leaves out: which tokens "tokens" are.
    around = [
        (word, noun)
        for tokens in (clash.rule.reading.title.tokens, claim.sentence.tokens)
        for word, noun in _compounds(clash, tokens)
        if (claim.refers_back or claim.terms.intersection(noun.terms)) and claim.terms.isdisjoint(word.terms)
    ]
    return _modifiers(around) | _modifiers(_compounds(clash, claim.tokens))


def _modifiers(compounds: Iterable[tuple[Token, Token]]) -> Modifiers:
    found: Modifiers = {}
    for word, noun in compounds:
        found.setdefault(noun.terms[0], set()).update(word.terms)
    return found


def _compounds(clash: Clash, tokens: list[Token]) -> Iterator[tuple[Token, Token]]:
    """Neighbouring words, unless an ending gives one away as a verb or an adverb."""
    for word, noun in pairwise(tokens):
        can_modify = word.text.endswith("ss") or not word.text.endswith(("s", "ed", "ly"))
        is_compound = (
            word.is_content and noun.is_content and can_modify and not noun.text.endswith(("ed", "ing"))
        )
        if is_compound and not includes(clash.disputed, word):
            yield word, noun

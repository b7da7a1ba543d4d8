"""Whether a note, somewhere else, says the very thing that one of its claims seems to dispute."""

from memories.conflicts.judge.text.claims import Claim, includes
from memories.conflicts.judge.text.mood import Mood
from memories.conflicts.judge.text.reading import Reading, Side
from memories.conflicts.judge.text.stance import Stance
from memories.conflicts.judge.text.token import Token
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS


def also_holds(side: Side, token: Token, source: Side) -> bool:
    """Whether the note of `side` has the value that `source` gives, and not by coincidence."""
    subject = (source.claim.terms | source.reading.title.terms) - LIGHT_TERMS - set(token.terms)
    return any(_is_about(subject, claim, side.claim, token) for claim in _still_standing(side, token))


def _is_about(subject: frozenset[str], claim: Claim, disputing: Claim, token: Token) -> bool:
    shared, to_beat = len(subject & claim.terms), len(subject & disputing.terms)
    if claim is disputing or shared >= to_beat:
        return True
    if token.kind == "number":
        # Small numbers turn up in any text.
        return shared >= 2
    if claim.sentence is disputing.sentence or claim.mood is Mood.STORY:
        return shared > 0
    if (
        claim.is_central
        or subject & claim.sentence.terms
        or (claim.refers_back and subject & claim.previous.terms)
    ):
        return True
    # A name is no coincidence, but after a change it may have stayed on for another job.
    return bool(token.terms) and disputing.mood is not Mood.CHANGE


def _still_standing(side: Side, token: Token) -> list[Claim]:
    """The claims that state a value, less those that the note itself goes on to overturn."""
    standing: list[Claim] = []
    for claim in side.reading.mentioning(token):
        if claim.mood is Mood.CHANGE and includes(claim.former, token):
            standing.clear()
        elif claim.mood is Mood.STORY:
            # What happened is good evidence of what holds, until the note announces a change.
            if side.claim.mood is not Mood.CHANGE and includes(claim.having(Stance.HELD), token):
                standing.append(claim)
        elif includes(claim.stated, token) and not _no_longer_does(claim, token):
            standing.append(claim)
    return standing


def _no_longer_does(claim: Claim, token: Token) -> bool:
    return claim.mood is Mood.CHANGE and bool(claim.denied) and includes(claim.before(claim.denied[0]), token)


def still_uses(side: Side, token: Token) -> bool:
    return any(claim.is_current for claim in _still_standing(side, token))


def also_rejects(reading: Reading, token: Token) -> bool:
    return any(includes(claim.former + claim.denied, token) for claim in reading.mentioning(token))


def draws_a_distinction(holder: Side, denier: Side) -> bool:
    """A note that says both "do" and "do not" has cases, and the other note falls under one of them."""
    shared = (denier.claim.denied_terms & holder.claim.terms) - LIGHT_TERMS
    if any(shared <= claim.terms and shared & claim.denied_terms for claim in holder.reading.claims):
        return True
    held = holder.claim.held_terms
    if len(held - LIGHT_TERMS) > 1:
        held -= LIGHT_TERMS
    return any(
        held <= claim.held_terms and not claim.denied and not Side(denier.reading, claim).is_label
        for claim in denier.reading.claims
    )

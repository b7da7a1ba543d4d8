"""Whether a note, somewhere else, says the very thing that one of its claims seems to dispute."""

from memories.review.judge.claims import Claim, includes, terms_of
from memories.review.judge.mood import Mood
from memories.review.judge.reading import Reading, Side
from memories.review.judge.stance import Stance
from memories.review.judge.token import Token
from memories.review.judge.vocabulary import LIGHT_TERMS

# These turn up in any text, so meeting one again proves little.
COMMONPLACE = frozenset({"order", "number", "agency", "time unit"})


def also_holds(side: Side, token: Token, source: Side) -> bool:
    """Whether the note of `side` has the value that `source` gives, for much the same subject."""
    subject = (source.claim.terms | source.reading.title.terms) - LIGHT_TERMS - set(token.terms)
    is_commonplace = token.value is not None and token.value.kind in COMMONPLACE
    for claim in _still_standing(side, token):
        if is_commonplace:
            if len(subject & claim.terms) >= min(2, len(subject & side.claim.terms)):
                return True
        elif claim.mood is Mood.STORY and not token.terms:
            if subject & claim.terms:
                return True
        elif token.terms or subject & (claim.sentence.terms | claim.previous.terms) or claim.is_central:
            return True
    return False


def _still_standing(side: Side, token: Token) -> list[Claim]:
    """The claims that state a value, less those that the note itself goes on to overturn."""
    standing: list[Claim] = []
    for claim in side.reading.mentioning(token):
        if includes(claim.former, token) and claim.mood is Mood.CHANGE:
            standing.clear()
        elif (
            claim.denied
            and claim.mood is Mood.CHANGE
            and claim.tokens.index(claim.denied[0])
            > claim.tokens.index(next(t for t in claim.tokens if t.means(token)))
        ):
            continue
        elif includes(claim.stated, token) or (
            claim.mood is Mood.STORY
            and side.claim.mood is not Mood.CHANGE
            and includes(claim.having(Stance.HELD), token)
        ):
            standing.append(claim)
    return standing


def still_uses(side: Side, token: Token) -> bool:
    return any(claim.is_current for claim in _still_standing(side, token))


def also_rejects(reading: Reading, token: Token) -> bool:
    return any(includes(claim.former + claim.denied, token) for claim in reading.mentioning(token))


def draws_a_distinction(holder: Side, denier: Side) -> bool:
    """A note that says both "do" and "do not" has cases, and the other note falls under one of them."""
    denied = terms_of(denier.claim.denied) - LIGHT_TERMS
    shared = denied & holder.claim.terms
    if any(shared <= claim.terms and shared & terms_of(claim.denied) for claim in holder.reading.claims):
        return True
    held = terms_of(holder.claim.held)
    held = held - LIGHT_TERMS if len(held - LIGHT_TERMS) > 1 else held
    return any(
        held <= terms_of(claim.held) and not claim.denied and not Side(denier.reading, claim).is_label
        for claim in denier.reading.claims
    )

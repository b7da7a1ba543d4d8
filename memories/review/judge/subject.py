"""How far two clashing claims speak of the same thing."""

from memories.review.judge.claims import terms_of
from memories.review.judge.clashes import Clash
from memories.review.judge.reading import Side
from memories.review.judge.vocabulary import LIGHT_TERMS

# Keeps a subject of one word from counting as a perfect match.
DOUBT = 0.5


def coverage(clash: Clash, side: Side, other: Side) -> float:
    """From 0 to 1: how much of one side's subject the other mentions, and how close to its claim."""
    weights = _subject(clash, side)
    found = sum(weight * presence(term, other) for term, weight in weights.items())
    return found / (sum(weights.values()) + DOUBT)


def subject_presence(clash: Clash) -> float:
    """A rule that opens with a word from its own title is about that word. How near does the other note have it?"""
    rule = clash.rule
    opening = [token for token in rule.claim.tokens if token.is_content and token not in clash.disputed][:2]
    subject = [token for token in opening if token.terms[0] in rule.reading.topic]
    return min((max(presence(term, clash.other) for term in token.terms) for token in subject), default=1)


def both_add_something(clash: Clash) -> bool:
    """Whether each claim has a word unknown to the other note: "upload to Sentry", "never upload to the CDN"."""
    return all(
        each.rule.claim.terms - each.other.reading.terms - LIGHT_TERMS for each in (clash, clash.mirrored)
    )


def presence(term: str, side: Side) -> float:
    if term in side.claim.terms:
        return 1
    if term in side.claim.sentence.terms or term in side.reading.title.terms:
        return 0.8
    if term in side.claim.previous.terms:
        return 0.6
    return 0.4 if term in side.reading.terms else 0


def _subject(clash: Clash, side: Side) -> dict[str, float]:
    """A word in both the claim and the title is surely the subject; one in either may be."""
    claim, title = side.claim.terms, side.reading.title.terms
    values = terms_of(clash.disputed) - (clash.rule.claim.terms & clash.other.claim.terms)
    return {
        term: (term in claim) + 0.5 * (term in title)
        for term in sorted((claim | title) - LIGHT_TERMS - values)
    }

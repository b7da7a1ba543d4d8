"""Whether two values compete for one place in a statement."""

import math
from itertools import islice, takewhile

from memories.review.judge.alternatives import PRODUCTS, SCOPES
from memories.review.judge.claims import Claim, terms_of, values_of
from memories.review.judge.context import PICKED
from memories.review.judge.token import Token
from memories.review.judge.vocabulary import LIGHT_TERMS, terms, words

NAMED = words("name code command path variable flag host team method") | PICKED | PRODUCTS.keys()
AKIN = [
    words("host address"),
    words("number port"),
    words("number rate"),
    words("number status"),
    words("code variable"),
    words("code branch"),
    words("name team"),
    *({"name", kind} for kind in PRODUCTS),
    *({"code", kind} for kind in (*PRODUCTS, *PICKED)),
    words("code path"),
    words("command code"),
    words("command path"),
]
LEADS_TO_VALUE = words(
    ": is are be in to on with by from through via at under into as against now called named"
)
TAKES_VALUE = terms("use run prefer export set call import choose pick adopt ask")
# Nobody disputes whether one thing is a minute or a month.
WORLDS_APART = 1000
ARTICLES = words("the a an our only always")
# Said of a subject, these leave room for no other: "Jenkins is our default", "Growth owns the funnel".
EXCLUSIVE = terms("own default standard handle manage")


def are_rivals(claim: Claim, ours: Token, other: Claim, theirs: Token) -> bool:
    if ours.value is None or theirs.value is None or ours.means(theirs):
        return False
    kinds = {ours.value.kind, theirs.value.kind}
    if (len(kinds) > 1 and kinds not in AKIN) or kinds & {"date", "flag", "order", *SCOPES}:
        return False
    if "number" in kinds:
        return _count_alike(claim, ours, other, theirs)
    if "duration" in kinds:
        return _measure_alike(claim, ours, other, theirs)
    if "version" in kinds:
        return (_is_version_of(claim, ours, other) or _is_version_of(other, theirs, claim)) and not (
            _acts(claim, ours) and _acts(other, theirs)
        )
    if kinds & NAMED:
        return _is_answer(claim, ours) and _is_answer(other, theirs)
    return True


def _count_alike(claim: Claim, ours: Token, other: Claim, theirs: Token) -> bool:
    """Four workers and eight threads are no rivals. A bare number goes by the words before it."""
    our_noun, their_noun = _counted(claim, ours), _counted(other, theirs)
    if our_noun and their_noun:
        return (
            bool(our_noun & their_noun)
            or len(claim.terms & other.terms - our_noun - their_noun - LIGHT_TERMS) > 1
        )
    ours_is_of = our_noun or _first_terms(claim.before(ours), 2) or claim.previous.terms
    theirs_is_of = their_noun or _first_terms(other.before(theirs), 2) or other.previous.terms
    return bool(
        (not our_noun and ours_is_of & other.terms)
        or (not their_noun and theirs_is_of & claim.terms)
        or ours_is_of & theirs_is_of
        or our_noun & other.terms
        or their_noun & claim.terms
    )


def _counted(claim: Claim, number: Token) -> frozenset[str]:
    return terms_of(takewhile(lambda token: token.is_content, claim.after(number)[:3]))


def _measure_alike(claim: Claim, ours: Token, other: Claim, theirs: Token) -> bool:
    """How long a job takes says nothing of how often it runs or when it is stopped."""
    shorter, longer = sorted(float(value.key) for value in values_of((ours, theirs)))
    if shorter * WORLDS_APART < longer < math.inf:
        return False
    return _is_elapsed(claim, ours) == _is_elapsed(other, theirs)


def _is_elapsed(claim: Claim, duration: Token) -> bool:
    return any(token.text in ("takes", "take", "took", "taking") for token in claim.before(duration)[:4])


def _is_version_of(claim: Claim, version: Token, other: Claim) -> bool:
    return bool(_first_terms(claim.before(version), 1) & other.sentence.terms)


def _acts(claim: Claim, version: Token) -> bool:
    """ "API v1 returns XML" is about that version, and leaves v2 free."""
    return len(claim.before(version)) < 3 and any(token.terms for token in claim.after(version)[:1])


def _is_answer(claim: Claim, name: Token) -> bool:
    """Whether a name is what the claim tells ("logs go to Loki") or what it is about ("Loki is slow")."""
    before = [token for token in claim.before(name) if token.text not in ARTICLES]
    after = claim.after(name)
    if claim.is_an_offer:
        return False
    if before and (before[0].text in LEADS_TO_VALUE or TAKES_VALUE & set(before[0].terms)):
        return True
    if EXCLUSIVE & terms_of(after[:4]) or [token.text for token in after[:2]] in (
        ["is", "our"],
        ["is", "the"],
    ):
        return True
    return bool(before) and not (after and (after[0].is_content or after[0].text in ("is", "are")))


def _first_terms(tokens: list[Token], count: int) -> frozenset[str]:
    return terms_of(islice((token for token in tokens if token.is_content), count))

"""Whether two values compete for one place in a statement."""

from itertools import islice, takewhile

from memories.conflicts.judge.text.alternatives import PRODUCTS, SCOPES
from memories.conflicts.judge.text.claims import Claim, terms_of
from memories.conflicts.judge.text.context import PICKED
from memories.conflicts.judge.text.token import EDGE, Token
from memories.conflicts.judge.text.values import ratio
from memories.conflicts.judge.text.vocabulary import ARTICLES, LIGHT_TERMS, term, terms, words

NAMED = words("name code command path variable flag host team method") | PICKED | PRODUCTS.keys()
AKIN = [
    words("host address"),
    words("number port"),
    words("number status"),
    words("code variable"),
    words("code branch"),
    words("name team"),
    *({"name", kind} for kind in PICKED),
    *({"name", kind} for kind in PRODUCTS),
    *({"code", kind} for kind in (*PRODUCTS, *PICKED)),
    words("code path"),
    words("command code"),
    words("command path"),
]
LEADS_TO_VALUE = words("""
    : is are be in to on with by from through via at under into as against now called named
""")
TAKES_VALUE = terms("use run prefer export set call import choose pick adopt ask get")
# Nobody disputes whether one thing is a minute or a month.
WORLDS_APART = 1000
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
        return ratio(ours.value, theirs.value) < WORLDS_APART and _is_elapsed(claim, ours) == _is_elapsed(
            other, theirs
        )
    if "version" in kinds:
        is_same_product = _is_version_of(claim, ours, other) or _is_version_of(other, theirs, claim)
        return is_same_product and not (_acts(claim, ours) and _acts(other, theirs))
    return not kinds & NAMED or (_is_answer(claim, ours) and _is_answer(other, theirs))


def _count_alike(claim: Claim, ours: Token, other: Claim, theirs: Token) -> bool:
    """Four workers and eight threads are no rivals. A bare number goes by the words before it."""
    our_noun, their_noun = _counted(claim, ours), _counted(other, theirs)
    if our_noun and their_noun:
        shared = (claim.terms & other.terms) - our_noun - their_noun - LIGHT_TERMS
        return bool(our_noun & their_noun) or len(shared) > 1
    our_label = our_noun or _first_terms(claim.before(ours), 2) or claim.previous.terms
    their_label = their_noun or _first_terms(other.before(theirs), 2) or other.previous.terms
    return bool(our_label & (other.terms | their_label) or their_label & claim.terms)


def _counted(claim: Claim, number: Token) -> frozenset[str]:
    return terms_of(takewhile(lambda token: token.is_content, claim.after(number)[:3]))


def _is_elapsed(claim: Claim, duration: Token) -> bool:
    """How long a job takes says nothing of how often it runs or when it is stopped."""
    return any(token.text in ("takes", "take", "took", "taking") for token in claim.before(duration)[:4])


def _is_version_of(claim: Claim, version: Token, other: Claim) -> bool:
    before = claim.before(version)
    return bool((terms_of(before[:1]) | _first_terms(before, 1)) & other.sentence.terms - {term("version")})


def _acts(claim: Claim, version: Token) -> bool:
    """A claim such as "API v1 returns XML" is about that version, and leaves v2 free."""
    return len(claim.before(version)) < 3 and any(token.terms for token in claim.after(version)[:1])


def _is_answer(claim: Claim, name: Token) -> bool:
    """Whether a name is what the claim tells ("logs go to Loki") or what it is about ("Loki is slow")."""
    if claim.is_an_offer:
        return False
    before = next((token for token in claim.before(name) if token.text not in ARTICLES), EDGE)
    after = [*claim.after(name), EDGE, EDGE]
    if name.kind == "team" or before.text in LEADS_TO_VALUE or TAKES_VALUE.intersection(before.terms):
        return True
    if EXCLUSIVE & terms_of(after[:4]) or (after[0].text == "is" and after[1].text in ("our", "the")):
        return True
    return before is not EDGE and not after[0].is_content and after[0].text not in ("is", "are")


def _first_terms(tokens: list[Token], count: int) -> frozenset[str]:
    return terms_of(islice((token for token in tokens if token.is_content), count))

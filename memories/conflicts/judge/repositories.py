"""Two repositories each have their own port and their own timeout, but they share the world outside."""

from memories.conflicts.judge.clashes import Clash
from memories.conflicts.judge.text.claims import includes
from memories.conflicts.judge.text.values import MEASURES
from memories.conflicts.judge.text.vocabulary import words

OUTSIDE = words("address host mailbox")
SHARED = words("shared company company-wide org-wide organisation organization central")


def has_outside_subject(clash: Clash) -> bool:
    ours, theirs = clash.rule.claim.sentence.tokens, clash.other.claim.sentence.tokens
    texts = {token.text for token in ours + theirs}
    if texts & {"this", "here"}:
        return False
    disputed = {token.kind for token in clash.disputed}
    shares_a_name = any(token.kind in ("name", "host") and includes(theirs, token) for token in ours)
    return bool(disputed & OUTSIDE or texts & SHARED or (shares_a_name and disputed & MEASURES))

"""Whether a clause says how things are, tells what once happened, or only supposes."""

from enum import Enum, auto

from memories.review.judge.stance import CHANGES, ENDINGS
from memories.review.judge.tokens import Token
from memories.review.judge.vocabulary import words


class Mood(Enum):
    STATEMENT = auto()
    CHANGE = auto()
    STORY = auto()
    HISTORY = auto()
    SUPPOSITION = auto()


SUPPOSING = words(
    "suppose imagine would could might maybe perhaps otherwise whether considered proposed suggested tried assumed thought"
)
LOOKING_BACK = words("formerly previously originally initially historically")
DECIDING = words(
    "now today currently decided agreed settled chose standardised standardized adopted pinned set ended"
)
PRESENT = words("is are has have must should can does do will may always never gets get")
PAST = words("""
    was were had did took ran saw got spent found came began broke lost fell grew sat made sent wrote threw gave
    said told knew left held brought caught paid woke meant ago yesterday
""")


def mood(clause: list[Token], *, in_account: bool) -> Mood:
    texts = {token.text for token in clause}
    if texts & SUPPOSING:
        return Mood.SUPPOSITION
    if texts & LOOKING_BACK and "now" not in texts:
        return Mood.HISTORY
    if texts & (DECIDING | CHANGES | ENDINGS) and not (texts & {"was", "were", "had"} and "set" in texts):
        return Mood.CHANGE
    if texts & PRESENT:
        return Mood.STATEMENT
    if texts & {"was", "were", "had"}:
        return Mood.HISTORY
    # In a short note "backups retained for a week" is a rule with its verb left out.
    return Mood.STORY if texts & PAST or (in_account and _has_past_verb(clause)) else Mood.STATEMENT


def _has_past_verb(clause: list[Token]) -> bool:
    """Before a noun, as in "retry failed jobs", the same form is an adjective."""
    for before, token, after in zip(clause, clause[1:], [*clause[2:], Token("")], strict=False):
        is_past = token.text.endswith("ed") and not token.text.endswith("eed")
        if (
            is_past
            and before.text != ","
            and (before.text in ("we", "i", "it", "they") or not after.is_content)
        ):
            return True
    return False

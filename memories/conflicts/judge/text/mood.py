"""Whether a clause says how things are, tells what once happened, or only supposes."""

from enum import Enum, auto

from memories.conflicts.judge.text.stance import CHANGES, ENDINGS
from memories.conflicts.judge.text.token import EDGE, Token
from memories.conflicts.judge.text.vocabulary import words


class Mood(Enum):
    STATEMENT = auto()
    CHANGE = auto()
    STORY = auto()
    HISTORY = auto()
    BYGONE = auto()
    SUPPOSITION = auto()


SUPPOSING = words("""
    suppose imagine would could might maybe perhaps otherwise whether considered proposed suggested tried
    assumed thought tempting rumoured says claims
""")
LOOKING_BACK = words("formerly previously originally initially historically")
DECIDING = words("""
    now today currently decided agreed settled chose standardised standardized adopted pinned ended stopped
    banned capped limited restricted configured trimmed widened narrowed lengthened
""")
PRESENT = words("is are has have must should can does do will may always gets get still")
PAST_STATE = words("was were had")
PAST = words("""
    did took ran saw got spent found came began broke lost fell grew sat made sent wrote threw gave said
    told knew left held brought caught paid woke meant ago yesterday
""")
SUBORDINATORS = words("""
    after before that which who whose when if once as until unless where whatever why what how
""")
PRONOUNS = words("we i it they he she someone nobody")
DETERMINERS = words("the a an its our every each")


def mood(clause: list[Token], *, in_account: bool) -> Mood:
    main = _main_part(clause)
    texts = {token.text for token in main}
    if texts & SUPPOSING:
        return Mood.SUPPOSITION
    if "now" not in texts and (texts & LOOKING_BACK or (clause[0].text == "until" and in_account)):
        return Mood.BYGONE
    if clause[0].text == "since" or texts & (DECIDING | CHANGES | ENDINGS):
        return Mood.CHANGE
    return _by_tense(main, in_account=in_account)


def _main_part(clause: list[Token]) -> list[Token]:
    """The tense of "we refund what was bought" is that of its first verb."""
    for index, token in enumerate(clause):
        if index > 2 and token.text in SUBORDINATORS:
            return clause[:index]
    return clause


def _by_tense(clause: list[Token], *, in_account: bool) -> Mood:
    """The first verb decides."""
    for before, token, after in zip([EDGE, *clause], clause, [*clause[1:], EDGE], strict=False):
        if token.text in PRESENT or _is_present_verb(before, token, after):
            return Mood.STATEMENT
        if token.text in PAST_STATE:
            return Mood.HISTORY
        # In a short note "backups retained for a week" is a rule with its verb left out.
        if (token.text in PAST and before is not EDGE) or (
            in_account and _is_past_verb(before, token, after)
        ):
            return Mood.STORY
    return Mood.STATEMENT


def _is_present_verb(before: Token, token: Token, after: Token) -> bool:
    is_inflected = token.text.endswith("s") and bool(token.terms)
    return is_inflected and (before.text in ("it", "also") or after.text in DETERMINERS or bool(after.value))


def _is_past_verb(before: Token, token: Token, after: Token) -> bool:
    """Before a noun, as in "retry failed jobs", the same form is an adjective."""
    is_inflected = token.text.endswith("ed") and not token.text.endswith("eed")
    return is_inflected and before.text not in ("", ",") and (before.text in PRONOUNS or not after.is_content)

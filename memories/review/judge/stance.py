"""What a clause does with each of its words: holds it, denies it, or leaves it in the past."""

from enum import Enum, auto

from memories.review.judge.token import Token
from memories.review.judge.vocabulary import words


class Stance(Enum):
    HELD = auto()
    DENIED = auto()
    FORMER = auto()
    CONDITION = auto()


NEGATIONS = words(
    "not never no none nobody nothing neither avoid stop stopped skip skips disable disables forbid forbids"
)
# These deny what stands before them: "force pushes are banned".
VERDICTS = words("""
    banned forbidden prohibited disallowed disabled unsupported unsafe unnecessary optional discouraged skipped excluded rejected
    off-limits blocked
""")
ENDINGS = words("""
    gone deprecated retired removed decommissioned dropped obsolete abandoned replaced superseded sunset dead
    uninstalled discontinued cancelled scrapped ditched lifted renamed
""")
CHANGES = words("""
    moved migrated switched changed raised lowered bumped increased reduced decreased cut upgraded downgraded
    extended shortened renamed went dropped shifted tightened relaxed doubled halved transferred handed swapped
    replaced replaces supersedes lifted rolled reverted
""")
CONDITIONS = words("if when whenever unless until while where")
COPULAS = words("is are was were be been being remains stays")
NEW_SIDE = words("to with by for onto ,")


def stances(clause: list[Token]) -> list[Stance]:
    marks = [Stance.HELD] * len(clause)
    _mark_conditions(clause, marks)
    _mark_former(clause, marks)
    _mark_denied(clause, marks)
    return marks


def _mark_conditions(clause: list[Token], marks: list[Stance]) -> None:
    inside = narrowing = False
    if clause[0].text in ("on", "in", "for", "with") and any(
        token.value and token.value.kind == "version" for token in clause[:3]
    ):
        inside = any(token.text == "," for token in clause[:6])
    for index, token in enumerate(clause):
        # In "accounts that never sign in are deleted", nothing is denied.
        narrows = (
            token.text in ("that", "who")
            and any(word.text in NEGATIONS for word in clause[index + 1 : index + 3])
            and index < 4
        )
        ends = token.text == "," or (
            narrowing
            and token.text in COPULAS | {"get", "must"}
            and clause[index - 1].text not in ("that", "who")
        )
        narrowing = narrows or (narrowing and not ends)
        inside = narrows or token.text in CONDITIONS or (inside and not ends)
        if inside:
            marks[index] = Stance.CONDITION


def _mark_former(clause: list[Token], marks: list[Stance]) -> None:
    texts = [token.text for token in clause]
    changes = not CHANGES.isdisjoint(texts) or texts[0] in ("up", "down")
    for index, text in enumerate(texts):
        passive = not COPULAS.isdisjoint(texts[max(index - 2, 0) : index]) or index == len(texts) - 1
        to_value = text == "dropped" and texts[index + 1 : index + 2] in (["to"], ["from"])
        if text in ENDINGS and passive and not to_value and not _is_routine(texts, index):
            marks[:index] = [Stance.FORMER] * index
        elif (
            (text in ("from", "off") and changes)
            or (
                text in ENDINGS
                and not passive
                and not to_value
                and texts[index - 1] in ("we", "have", "and", "also", "finally", "i")
            )
            or text
            in ("replaces", "replaced", "replacing", "supersedes", "swapped", "old", "previous", "former")
        ):
            end = next(
                (at for at in range(index + 1, len(texts)) if texts[at] in NEW_SIDE | COPULAS), len(texts)
            )
            marks[index:end] = [Stance.FORMER] * (end - index)


def _is_routine(texts: list[str], index: int) -> bool:
    """ "Logs are removed after a week" is a rule, and ends nothing."""
    return (
        texts[index] in ("removed", "dropped", "cancelled", "replaced")
        and texts[index - 1] in ("is", "are", "be")
        and "by" not in texts[index:]
    )


def _mark_denied(clause: list[Token], marks: list[Stance]) -> None:
    cues = [
        index
        for index, token in enumerate(clause)
        if marks[index] is Stance.HELD
        and (token.text in NEGATIONS or token.text in VERDICTS or token.text == "without")
    ]
    # Two cancel out: "never merge without a review" asks for one.
    if not cues or (len(cues) > 1 and (cues[1] - cues[0] < 3 or clause[cues[1]].text not in NEGATIONS)):
        return
    cue = cues[0]
    rest = clause[cue + 1 :]
    of_subject = clause[cue].text in VERDICTS or (
        clause[cue].text != "without"
        and any(
            token.text in ("allowed", "permitted", "supported", "used", "needed", "required", "safe")
            for token in rest[:2]
        )
    )
    # With no word of its own to deny, "limits are not set" denies its subject.
    of_subject = (
        of_subject
        or not any(token.is_content or token.value for token in rest[:4])
        and clause[cue].text != "without"
    )
    for index in range(0 if of_subject else cue, len(clause)):
        if marks[index] is Stance.HELD:
            marks[index] = Stance.DENIED

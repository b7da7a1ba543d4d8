"""What a clause does with each of its words: holds it, denies it, or leaves it in the past."""

from collections.abc import Container, Iterator
from enum import Enum, auto

from memories.conflicts.judge.text.token import Token
from memories.conflicts.judge.text.vocabulary import words


class Stance(Enum):
    HELD = auto()
    DENIED = auto()
    FORMER = auto()
    CONDITION = auto()


NEGATIONS = words("""
    not never no none nobody nothing neither avoid stop stopped skip skips disable disables forbid forbids
""")
# These deny what stands before them: "force pushes are banned", "force pushes are not allowed".
VERDICTS = words("""
    banned forbidden prohibited disallowed disabled unsupported unsafe unnecessary optional discouraged
    skipped excluded rejected off-limits blocked
""")
APPROVALS = words("allowed permitted supported used needed required safe accepted")
ENDINGS = words("""
    gone deprecated retired removed decommissioned dropped obsolete abandoned replaced superseded sunset
    dead uninstalled discontinued cancelled scrapped ditched lifted renamed
""")
ROUTINES = words("removed dropped cancelled replaced abandoned")
WHEN = words("after when if once within every")
CHANGES = words("""
    moved migrated switched changed raised lowered bumped increased reduced decreased cut upgraded
    downgraded extended shortened renamed went dropped shifted tightened relaxed doubled halved transferred
    handed swapped replaced replaces supersedes lifted rolled reverted
""")
BEFORE_THE_OLD = words("replaces replaced replacing supersedes swapped old previous former")
BEFORE_THE_NEW = words("to with by for onto ,")
BEFORE_A_VERB = words("we i have and also finally")
CONDITIONS = words("if when whenever unless until while where")
COPULAS = words("is are was were be been being remains stays")


def stances(clause: list[Token]) -> list[Stance]:
    texts = [token.text for token in clause]
    marks = dict.fromkeys(_conditions(clause, texts), Stance.CONDITION)
    marks |= dict.fromkeys(_former(texts), Stance.FORMER)
    undecided = [index for index in range(len(clause)) if index not in marks]
    marks = dict.fromkeys(_denied(clause, texts, undecided), Stance.DENIED) | marks
    return [marks.get(index, Stance.HELD) for index in range(len(clause))]


def _conditions(clause: list[Token], texts: list[str]) -> Iterator[int]:
    for index, text in enumerate(texts):
        if text in CONDITIONS:
            yield from _until(texts, index, {","})
        elif text in ("that", "who") and index < 4 and NEGATIONS.intersection(texts[index + 1 : index + 3]):
            # In "accounts that never sign in are deleted", nothing is denied.
            yield from (index, *_until(texts, index + 1, COPULAS | {",", "get", "must"}))
    is_for_a_version = any(token.kind == "version" for token in clause[:3]) and "," in texts[:6]
    if texts[0] in ("on", "in", "for", "with") and is_for_a_version:
        yield from _until(texts, 0, {","})


def _former(texts: list[str]) -> Iterator[int]:
    tells_a_change = not CHANGES.isdisjoint(texts) or texts[0] in ("up", "down")
    for index, text in enumerate(texts):
        is_ending = text in ENDINGS and texts[index : index + 2] not in (
            ["dropped", "to"],
            ["dropped", "from"],
        )
        is_passive = not COPULAS.isdisjoint(texts[max(index - 2, 0) : index]) or index == len(texts) - 1
        if is_ending and is_passive:
            if not _is_routine(texts, index):
                yield from range(index)
        elif (
            text in BEFORE_THE_OLD
            or (is_ending and texts[index - 1] in BEFORE_A_VERB)
            or (tells_a_change and text in ("from", "off"))
        ):
            yield from _until(texts, index, BEFORE_THE_NEW | COPULAS)


def _is_routine(texts: list[str], index: int) -> bool:
    """To say that logs are removed after a week ends nothing."""
    rest = set(texts[index:])
    is_present = texts[index - 1] in ("is", "are", "be")
    return is_present and bool(rest & WHEN or (texts[index] in ROUTINES and "by" not in rest))


def _denied(clause: list[Token], texts: list[str], undecided: list[int]) -> range:
    cues = [index for index in undecided if texts[index] in NEGATIONS | VERDICTS | {"without"}]
    if not cues or _cancel_out(texts, cues):
        return range(0)
    cue = cues[0]
    start = 0 if _denies_subject(texts[cue], clause[cue + 1 :]) else cue
    return range(start, min(_until(texts, cue + 1, {","}).stop, len(texts)))


def _cancel_out(texts: list[str], cues: list[int]) -> bool:
    """Two make a demand: "never merge without a review" asks for one."""
    return len(cues) > 1 and (cues[1] - cues[0] < 3 or texts[cues[1]] not in NEGATIONS)


def _denies_subject(cue: str, rest: list[Token]) -> bool:
    # With no word of its own to deny, "limits are not set" is about the limits.
    has_object = any(token.is_content or token.value for token in rest[:4])
    is_refusal = any(token.text in APPROVALS for token in rest[:2])
    return cue in VERDICTS or (cue != "without" and (is_refusal or not has_object))


def _until(texts: list[str], start: int, stops: Container[str]) -> range:
    return range(start, next((at for at in range(start + 1, len(texts)) if texts[at] in stops), len(texts)))

"""Sets a memory against the older ones nearest to it, and raises conflicts, repeats and `newer_note`."""

import re
from uuid import UUID

from memories.conflicts import judge, pairs, subjects
from memories.conflicts.subjects import ALIKE, Older, text_of
from memories.embeddings import nli
from memories.embeddings.base import Encoder
from memories.models import Kind, Memory, Status
from memories.review.concerns import close, key_of, open_on, raise_concern
from memories.review.models import PAIRS, Reason
from memories.search.semantic import most_alike
from memories.transfer.models import Item, Outcome
from workspaces.tenancy import scope

# The standing of the foremost older memory, and of any other, for `newer_note`. Prose and code need more.
SAME_SUBJECT, ALSO_THE_SUBJECT, FOR_PROSE_STANDING = 0.155, 0.187, 0.005
# The inference model takes a fifth of a second for a pair, so it gets the few that have a chance.
MOST_JUDGED, WORTH_JUDGING = 3, 0.135
# In the judge's log-odds: a doubt is enough for `newer_note`, and prose needs more for a conflict.
DOUBTFUL, FOR_PROSE = -1.0, 1.5
PROSE, DOCUMENT = 400, 900
# The rows of a table are records of their own, and not sections.
TABLE = re.compile(r"\.(?:csv|tsv|jsonl?|ndjson)$", re.IGNORECASE)
DATE = re.compile(r"20\d\d-?[01]\d-?[0-3]\d")
ADDRESS = re.compile(r"\d+(?:\.\d+){3}")
LATER_LIKENESS = 0.84


def examine(memory: Memory, encoder: Encoder) -> int:
    """Returns 1, or 0 if the memory has changed meanwhile and must be examined again."""
    if memory.status == Status.ACTIVE and not memory.is_of_a_commit:
        _compare(memory, encoder)
        for later in _missed_by(memory, encoder):
            _compare(later, encoder, only=memory)
    with scope.writing():
        unchanged = Memory.objects.filter(pk=memory.pk, version=memory.version, status=memory.status)
        return unchanged.filter(domain_id=memory.domain_id).update(is_judged=True)


def _missed_by(memory: Memory, encoder: Encoder) -> list[Memory]:
    """Later memories that were judged while this one was out of use, elsewhere, or not yet encoded."""
    later = Memory.objects.filter(encoded_with=encoder.name, is_judged=True, written_at__gt=memory.written_at)
    if not later.order_by("-written_at").values("pk")[:1]:
        return []
    return [one for one in most_alike(memory, encoder, LATER_LIKENESS, written=">") if one.is_judged]


def _compare(later: Memory, encoder: Encoder, only: Memory | None = None) -> None:
    near = [one for one in subjects.weigh_older(later, encoder) if _may_be_compared(later, one.memory)]
    likely = [one for one in near if one.standing >= WORTH_JUDGING or one.likeness >= ALIKE][:MOST_JUDGED]
    # What is on record is judged again wherever it now ranks, so that it is either confirmed or closed.
    sides = {side for one in open_on(later, PAIRS) for side in (one.memory, one.other) if side}
    rivals = {side for side in sides if side.written_at < later.written_at}
    weighed = {one.memory: one for one in near}
    likely += [
        weighed.get(one, Older(one, LATER_LIKENESS, 0)) for one in rivals - {one.memory for one in likely}
    ]
    together = _imported_with(later, [one.memory for one in likely])
    for one in likely:
        if only in (None, one.memory):
            bar = SAME_SUBJECT if [one] == near[:1] else ALSO_THE_SUBJECT
            are_how_tos = text_of(later).has_code and text_of(one.memory).has_code
            bar += FOR_PROSE_STANDING * (are_how_tos or _is_prose(later, one.memory))
            case = judge.compare(text_of(one.memory), text_of(later), one.likeness)
            reasons = _find(later, one, case, bar, is_same_import=one.memory.pk in together)
            if reasons or one.memory in rivals:
                _record(later, one.memory, reasons, case)


def _may_be_compared(later: Memory, older: Memory) -> bool:
    is_one_document = bool(later.source) and later.source == older.source and not TABLE.search(later.source)
    return subjects.may_meet(later, older) and not is_one_document


def _imported_with(memory: Memory, others: list[Memory]) -> set[UUID]:
    if not (memory.source and others):
        return set()
    written = Item.objects.filter(memory__in=[memory, *others], outcome__in=[Outcome.ADDED, Outcome.CHANGED])
    # Each counts for the import that wrote its present text.
    latest = dict(written.order_by("job__created_at").values_list("memory", "job"))
    return {pk for pk, job in latest.items() if pk and job == latest.get(memory.pk)}


def _find(
    later: Memory, near: Older, case: judge.Case | None, bar: float, *, is_same_import: bool
) -> set[Reason]:
    older, odds = near.memory, DOUBTFUL
    if not _may_be_compared(later, older):
        return set()
    texts = text_of(older), text_of(later)
    are_apart, is_prose = subjects.are_apart(later, older), _is_prose(later, older)
    # Two repositories each have their own settings, and share only what is outside both.
    is_disputable = not are_apart or all(ADDRESS.search(one.body) for one in (later, older))
    if case and is_disputable and not (is_prose and is_same_import):
        # A doubt changes nothing for one that stands out anyway.
        handicap, wanted = FOR_PROSE * is_prose, 0 if near.standing >= bar else DOUBTFUL
        odds = case.odds(nli.get_reasoner(), wanted=wanted + handicap) - handicap
    if odds > 0:
        return {Reason.CONFLICT}
    says_more = texts[0].terms != texts[1].terms or odds > DOUBTFUL
    is_on_the_subject = says_more and near.standing >= (WORTH_JUDGING if odds > DOUBTFUL else bar)
    found = {
        Reason.REPEAT: not (are_apart or later.source or older.source)
        and judge.is_repeat(*texts, near.likeness),
        Reason.NEWER_NOTE: is_on_the_subject and _may_succeed(later, older, is_same_import=is_same_import),
    }
    return {reason for reason, holds in found.items() if holds}


def _is_prose(*pair: Memory) -> bool:
    """A document says much in passing, which the judge would take for its claims."""
    is_imported = any(one.source and len(one.body) > PROSE for one in pair)
    return is_imported or all(len(one.body) > DOCUMENT or one.body.count("\n## ") > 1 for one in pair)


def _may_succeed(later: Memory, older: Memory, *, is_same_import: bool) -> bool:
    """The day of an import says nothing of when its files were written."""
    if subjects.are_apart(later, older):
        return bool({later.kind, older.kind} & {Kind.GOTCHA, Kind.FIX})
    if is_same_import:
        return all(one.kind == Kind.DECISION or DATE.search(one.source) for one in (later, older))
    return not later.source or bool(older.source) or later.evidence_from > 1


@scope.changing()
def _record(later: Memory, older: Memory, reasons: set[Reason], case: judge.Case | None) -> None:
    evidence, recorded = pairs.evidence(later, older), pairs.between(later, older).filter(closed_at=None)
    # Judging took time, in which either may have been changed or retired.
    if pairs.evidence(*Memory.objects.filter(pk__in=[later.pk, older.pk], status=Status.ACTIVE)) != evidence:
        return
    if answered := pairs.answers(later).get(older):
        reasons -= {Reason.NEWER_NOTE, *[Reason.CONFLICT] * pairs.settles_conflict(answered)}
    # Without the model, what it once found cannot be judged again.
    standing = reasons if nli.is_fetched() else reasons | {Reason.CONFLICT}
    close(recorded.filter(reason__in=PAIRS).exclude(reason__in=standing, evidence=key_of(evidence)))
    if Reason.REPEAT in reasons and not recorded.filter(reason=Reason.REPEAT).exists():
        raise_concern(later, Reason.REPEAT, evidence, other=older, detail="Says the same as")
    if Reason.NEWER_NOTE in reasons:
        pairs.note_later(older, later)
    if Reason.CONFLICT in reasons and case:
        close(recorded.filter(reason=Reason.NEWER_NOTE))
        pairs.raise_conflict(older, later, case)

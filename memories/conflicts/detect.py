"""Sets a memory against the older ones nearest to it, and raises conflicts, repeats and `newer_note`."""

import re
from dataclasses import dataclass, field
from uuid import UUID

from memories.conflicts import judge, pairs, subjects
from memories.conflicts.subjects import Older, text_of
from memories.embeddings.base import Encoder
from memories.embeddings.nli import get_reasoner
from memories.models import Kind, Memory, Status
from memories.review.concerns import close, key_of, open_about, raise_concern
from memories.review.models import PAIRS, Concern, Reason
from memories.search import vector_index
from memories.search.semantic import neighbours
from memories.transfer.models import Item, Outcome
from workspaces.tenancy import scope

# The standing of the foremost older memory, and of any other, for `newer_note`.
SAME_SUBJECT, ALSO_THE_SUBJECT = 0.155, 0.187
# The inference model takes a fifth of a second for a pair, so it gets the few that have a chance.
MOST_JUDGED, WORTH_JUDGING, ALIKE = 3, 0.135, 0.92
# In the judge's log-odds: a doubt is enough for `newer_note`, and prose needs more for a conflict.
DOUBTFUL, FOR_PROSE = -1.0, 1.5
PROSE, DOCUMENT = 400, 900
# The rows of a table are records of their own, and not sections.
TABLE = re.compile(r"\.(?:csv|tsv|jsonl?|ndjson)$", re.IGNORECASE)
DATE = re.compile(r"20\d\d-?[01]\d-?[0-3]\d")
ADDRESS = re.compile(r"\d+(?:\.\d+){3}")
MOST_LATER, LATER_LIKENESS = 3, 0.84


@dataclass
class Finding:
    older: Memory
    reasons: set[Reason] = field(default_factory=set)
    case: judge.Case | None = None


def examine(memory: Memory, encoder: Encoder) -> int:
    """Returns 1, or 0 if the memory has changed meanwhile and must be examined again."""
    if memory.status == Status.ACTIVE:
        _compare(memory, encoder)
        for later in _missed_by(memory, encoder):
            _compare(later, encoder, only=memory)
    with scope.writing():
        unchanged = Memory.objects.filter(pk=memory.pk, version=memory.version, status=memory.status)
        return unchanged.filter(domain_id=memory.domain_id).update(is_judged=True)


def disagree(memory: Memory, other: Memory) -> bool:
    """For two that a person says are about the same thing, so it need not wait for their vectors."""
    case = judge.compare(*map(text_of, pairs.by_age(memory, other)), likeness=1)
    return case is not None and (case.kind == judge.ANOTHER_VALUE or case.odds(get_reasoner()) > 0)


def _missed_by(memory: Memory, encoder: Encoder) -> list[Memory]:
    """Later memories that were judged while this one was out of use, elsewhere, or not yet encoded."""
    judged = Memory.objects.filter(
        domain_id=memory.domain_id, is_judged=True, written_at__gt=memory.written_at
    )
    if not judged.exists() or (own := vector_index.stored([memory], encoder.name).get(memory.pk)) is None:
        return []
    near = neighbours(memory, own[0], encoder, limit=MOST_LATER, written=">")
    found = [other for other, likeness in near if likeness >= LATER_LIKENESS]
    found += [one.memory for one in _on_record(memory) if one.other == memory and one.reason in PAIRS]
    return [one for one in dict.fromkeys(found) if one.is_judged and one.written_at > memory.written_at]


def _on_record(memory: Memory) -> list[Concern]:
    between_two = open_about(memory).filter(reason__in=[*PAIRS, Reason.NEWER_NOTE], other__isnull=False)
    return list(between_two.select_related("memory", "other"))


def _compare(later: Memory, encoder: Encoder, only: Memory | None = None) -> None:
    own = vector_index.stored([later], encoder.name).get(later.pk)
    near = [] if own is None else subjects.weigh_older(later, list(own), encoder)
    near = [one for one in near if _may_be_compared(later, one.memory)]
    recorded = [one for one in _on_record(later) if one.reason in PAIRS]
    # What is on record is judged again wherever it now ranks, so that it is either confirmed or closed.
    rivals = {side for one in recorded for side in (one.memory, one.other) if side}
    rivals = {side for side in rivals if side.written_at < later.written_at}
    near += [Older(other, LATER_LIKENESS, 0) for other in rivals - {one.memory for one in near}]
    likely = [one for one in near if one.standing >= WORTH_JUDGING or one.likeness >= ALIKE]
    judged = rivals | {one.memory for one in likely[:MOST_JUDGED]}
    wanted = [one for one in near if one.memory in judged and only in (None, one.memory)]
    if not wanted:
        return
    together = _imported_with(later, [one.memory for one in wanted])
    for one in wanted:
        bar = SAME_SUBJECT if one is near[0] else ALSO_THE_SUBJECT
        finding = _find(later, one, bar, is_same_import=one.memory.pk in together)
        if finding.reasons or one.memory in rivals:
            _record(later, finding)


def _may_be_compared(later: Memory, older: Memory) -> bool:
    is_one_document = bool(later.source) and later.source == older.source and not TABLE.search(later.source)
    return subjects.may_meet(later, older) and not is_one_document


def _imported_with(memory: Memory, others: list[Memory]) -> set[UUID]:
    if not memory.source:
        return set()
    written = Item.objects.filter(memory__in=[memory, *others], outcome__in=[Outcome.ADDED, Outcome.CHANGED])
    # Each counts for the import that wrote its present text.
    latest = dict(written.order_by("job__created_at").values_list("memory", "job"))
    return {pk for pk, job in latest.items() if pk and job == latest.get(memory.pk)}


def _find(later: Memory, near: Older, bar: float, *, is_same_import: bool) -> Finding:
    older, finding = near.memory, Finding(near.memory)
    if not _may_be_compared(later, older):
        return finding
    texts, are_apart = (text_of(older), text_of(later)), subjects.are_apart(later, older)
    is_prose = _is_prose(later, older)
    case = finding.case = judge.compare(*texts, near.likeness)
    # Two repositories each have their own settings, and share only what is outside both.
    is_disputable = not are_apart or all(ADDRESS.search(one.body) for one in (later, older))
    is_asked = is_disputable and not (is_prose and is_same_import)
    # A doubt changes nothing for one that stands out anyway.
    handicap, wanted = FOR_PROSE * is_prose, 0 if near.standing >= bar else DOUBTFUL
    odds = case.odds(get_reasoner(), wanted=wanted + handicap) - handicap if case and is_asked else DOUBTFUL
    if odds > 0:
        finding.reasons.add(Reason.CONFLICT)
        return finding
    if not (are_apart or later.source or older.source) and judge.is_repeat(*texts, near.likeness):
        finding.reasons.add(Reason.REPEAT)
    says_more = texts[0].terms != texts[1].terms or odds > DOUBTFUL
    is_on_the_subject = near.standing >= (WORTH_JUDGING if odds > DOUBTFUL else bar)
    if says_more and is_on_the_subject and _may_succeed(later, older, is_same_import=is_same_import):
        finding.reasons.add(Reason.NEWER_NOTE)
    return finding


def _is_prose(*pair: Memory) -> bool:
    """A document says much in passing, which the judge would take for its claims."""
    is_imported = any(one.source and len(one.body) > PROSE for one in pair)
    return is_imported or all(len(one.body) > DOCUMENT for one in pair)


def _may_succeed(later: Memory, older: Memory, *, is_same_import: bool) -> bool:
    """The day of an import says nothing of when its files were written."""
    if subjects.are_apart(later, older):
        return bool({later.kind, older.kind} & {Kind.GOTCHA, Kind.FIX})
    if is_same_import:
        return all(one.kind == Kind.DECISION or DATE.search(one.source) for one in (later, older))
    return not later.source or bool(older.source) or later.evidence_from > 1


@scope.changing()
def _record(later: Memory, finding: Finding) -> None:
    older = finding.older
    evidence = pairs.evidence(later, older)
    # Judging took time, in which either may have been changed or retired.
    active = Memory.objects.filter(
        pk__in=[later.pk, older.pk], status=Status.ACTIVE, domain_id=later.domain_id
    )
    if pairs.evidence(*active) != evidence:
        return
    if answered := pairs.answers(later).get(older):
        finding.reasons -= {Reason.NEWER_NOTE, *[Reason.CONFLICT] * pairs.settles_conflict(answered)}
    recorded = pairs.between(later, older).filter(closed_at=None)
    # Without the model, what it once found cannot be judged again.
    standing = finding.reasons | (set() if get_reasoner() else {Reason.CONFLICT})
    close(recorded.filter(reason__in=PAIRS).exclude(reason__in=standing, evidence=key_of(evidence)))
    if Reason.REPEAT in finding.reasons and not recorded.filter(reason=Reason.REPEAT).exists():
        raise_concern(later, Reason.REPEAT, evidence, other=older, detail="Says the same as")
    if Reason.NEWER_NOTE in finding.reasons:
        pairs.note_later(older, later)
    if Reason.CONFLICT in finding.reasons and finding.case:
        close(recorded.filter(reason=Reason.NEWER_NOTE))
        pairs.raise_conflict(older, later, finding.case)

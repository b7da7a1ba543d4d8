"""Sets a memory against its nearest neighbours, and raises conflicts and repeats."""

import re

from memories.conflicts.judge import NEIGHBOURS, Finding, Note, Relation, judge, least_similarity
from memories.embeddings.base import Encoder
from memories.models import Kind, Memory, Status
from memories.review.concerns import close, key_of, open_on, raise_concern
from memories.review.models import PAIRS, Reason
from memories.search import vector_index
from memories.search.semantic import neighbours
from workspaces.tenancy import scope

NUMBER = re.compile(r"\d+")
# How many others make a numbered series; and a crowd, in which only the nearest few are judged.
SERIES = 3
CROWD, LOOK_ALIKE, IN_A_CROWD = 10, 0.92, 2


def examine(memory: Memory, encoder: Encoder) -> int:
    """Returns 1, or 0 if the memory has changed meanwhile and must be examined again."""
    if memory.status == Status.ACTIVE:
        embeddings, floor = vector_index.stored(memory, encoder.name), least_similarity(_note(memory))
        near = neighbours(memory, embeddings, encoder, limit=NEIGHBOURS, floor=floor)
        for other, likeness in _worth_judging(memory, near):
            _judge(memory, other, likeness)
        _close_outdated(memory)
    with scope.writing():
        unchanged = Memory.objects.filter(pk=memory.pk, version=memory.version, status=memory.status)
        return unchanged.filter(domain_id=memory.domain_id).update(is_judged=True)


def disagree(memory: Memory, other: Memory) -> bool:
    """For two that a person says are about the same thing, so it need not wait for their vectors."""
    numbers, others = (set(NUMBER.findall(one.body)) for one in (memory, other))
    if numbers - others and others - numbers:
        return True
    finding = judge(_note(memory), _note(other), similarity=1)
    return finding is not None and finding.relation == Relation.CONFLICT


def _worth_judging(memory: Memory, near: list[tuple[Memory, float]]) -> list[tuple[Memory, float]]:
    """Many that are written to one pattern are entries in a list, and each would seem to dispute the rest."""
    pattern = _without_numbers(memory)
    series = {
        other for other, _ in near if _without_numbers(other) == pattern and other.wording != memory.wording
    }
    others = [pair for pair in near if len(series) < SERIES or pair[0] not in series]
    is_crowded = sum(likeness >= LOOK_ALIKE for _, likeness in near) >= CROWD
    return others[:IN_A_CROWD] if is_crowded else others


def _without_numbers(memory: Memory) -> str:
    return NUMBER.sub("", f"{memory.title}\n{memory.body}")


def _judge(memory: Memory, other: Memory, likeness: float) -> None:
    older, newer = sorted([memory, other], key=lambda one: one.written_at)
    if other is older and not other.is_judged:
        # Its own turn is still to come, and a bulk load would have each pair judged twice.
        return
    if _can_meet(newer, older) and (finding := judge(_note(newer), _note(older), likeness)):
        _raise(newer, older, finding)


def _can_meet(memory: Memory, other: Memory) -> bool:
    """A convention that names a repository holds only there."""
    are_apart = bool(memory.repo and other.repo) and memory.repo != other.repo
    return not (are_apart and Kind.CONVENTION in (memory.kind, other.kind))


def _note(memory: Memory) -> Note:
    return Note(memory.title, memory.body, memory.why, memory.repo)


def _evidence(*pair: Memory) -> list[str]:
    return sorted(f"{one.pk}:{one.fingerprint}" for one in pair)


def _close_outdated(memory: Memory) -> None:
    """A pair outlasts a small edit, until the new texts have been judged."""
    pairs = open_on(memory, PAIRS).select_related("memory", "other")
    outdated = [
        pair.pk
        for pair in pairs
        if pair.other
        and pair.evidence != key_of(_evidence(pair.memory, pair.other))
        and all(
            side.is_judged or (side, side.version) == (memory, memory.version)
            for side in (pair.memory, pair.other)
        )
    ]
    if outdated:
        with scope.changing():
            close(pairs.filter(pk__in=outdated))


def _raise(newer: Memory, older: Memory, finding: Finding) -> None:
    evidence = _evidence(newer, older)
    with scope.changing():
        # Judging took time, in which either may have been changed or retired.
        active = Memory.objects.filter(
            pk__in=[newer.pk, older.pk], status=Status.ACTIVE, domain_id=newer.domain_id
        )
        if _evidence(*active) != evidence:
            return
        if finding.relation == Relation.REPEAT:
            # It stands on one of the two only, so the other must not have it already.
            if not older.concerns.filter(
                reason=Reason.REPEAT, other=newer, evidence=key_of(evidence), closed_at=None
            ).exists():
                raise_concern(newer, Reason.REPEAT, evidence, other=older, detail="Says the same as")
            return
        first = None
        for memory, other, age, own, theirs in (
            (newer, older, "older", finding.first, finding.second),
            (older, newer, "newer", finding.second, finding.first),
        ):
            first = raise_concern(
                memory,
                Reason.CONFLICT,
                evidence,
                other=other,
                is_mirror=first is not None,
                detail=f"Disagrees with the {age}",
                data={"kind": finding.kind, "own": own, "theirs": theirs},
            )

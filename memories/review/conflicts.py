"""Sets a memory against its nearest neighbours, and raises conflicts and repeats."""

from memories.models import Kind, Memory, Reason, Status
from memories.review.concerns import raise_concern
from memories.review.judge import MIN_SIMILARITY, NEIGHBOURS, Finding, Note, Relation, judge
from memories.search.encoder import Embedding
from memories.search.semantic import neighbours
from workspaces import scope


def examine(memory: Memory, embeddings: list[Embedding]) -> None:
    if memory.status != Status.ACTIVE:
        return
    for other, similarity in neighbours(memory, embeddings, limit=NEIGHBOURS, floor=MIN_SIMILARITY):
        older, newer = sorted([memory, other], key=lambda one: one.written_at)
        if _can_meet(newer, older) and (finding := judge(_note(newer), _note(older), similarity)):
            _raise(newer, older, finding)


def _can_meet(memory: Memory, other: Memory) -> bool:
    """A convention that names a repository holds only there."""
    are_apart = bool(memory.repo and other.repo) and memory.repo != other.repo
    return not (are_apart and Kind.CONVENTION in (memory.kind, other.kind))


def _note(memory: Memory) -> Note:
    return Note(memory.title, memory.body, memory.why, memory.repo)


def _raise(newer: Memory, older: Memory, finding: Finding) -> None:
    evidence = sorted(f"{one.pk}:{one.fingerprint}" for one in (newer, older))
    with scope.changing():
        # Judging took time, in which either may have been changed or retired.
        active = Memory.objects.filter(pk__in=[newer.pk, older.pk], status=Status.ACTIVE)
        if sorted(f"{one.pk}:{one.fingerprint}" for one in active) != evidence:
            return
        if finding.relation == Relation.REPEAT:
            # It stands on one of the two only, so the other must not have it already.
            if not older.concerns.filter(reason=Reason.REPEAT, other=newer, closed_at=None).exists():
                raise_concern(newer, Reason.REPEAT, evidence, other=older, detail="Says the same as")
            return
        for memory, other, age, own, theirs in (
            (newer, older, "older", finding.first, finding.second),
            (older, newer, "newer", finding.second, finding.first),
        ):
            raise_concern(
                memory,
                Reason.CONFLICT,
                evidence,
                other=other,
                is_mirror=memory is older,
                detail=f"Disagrees with the {age}",
                data={"kind": finding.kind, "own": own, "theirs": theirs},
            )

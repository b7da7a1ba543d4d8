"""What is on record about two memories. Callers that write hold `scope.changing()`."""

from django.db.models import Q, QuerySet

from memories.conflicts.judge import Case
from memories.models import Memory
from memories.review import concerns
from memories.review.models import Concern, Reason

# What `data` of an answered `newer_note` says if the answer also settles a conflict between the two.
SETTLES_CONFLICT = "settles_conflict"
LATER = "A later memory is on the same subject:"


def by_age(*pair: Memory) -> list[Memory]:
    return sorted(pair, key=lambda one: (one.written_at, one.created_at, one.pk))


def evidence(*pair: Memory) -> list[str]:
    return sorted(f"{one.pk}:{one.fingerprint}" for one in pair)


def between(one: Memory, other: Memory) -> QuerySet[Concern]:
    return Concern.objects.filter(Q(memory=one, other=other) | Q(memory=other, other=one))


def answers(memory: Memory) -> dict[Memory, list[Concern]]:
    """Where someone has said that it and another both hold, and neither has had a new text since."""
    named = Concern.objects.filter(Q(memory=memory) | Q(other=memory), other__isnull=False)
    dismissed = named.filter(is_dismissed=True, closed_at__gte=memory.written_at)
    found: dict[Memory, list[Concern]] = {}
    for concern in dismissed.select_related("memory", "other"):
        other = concern.other if concern.memory == memory else concern.memory
        if other and concern.closed_at and concern.closed_at >= other.written_at:
            found.setdefault(other, []).append(concern)
    return found


def settles_conflict(answered: list[Concern]) -> bool:
    """A conflict that is dismissed on one side only still stands on the other."""
    sides = {one.memory_id for one in answered if one.reason == Reason.CONFLICT}
    return len(sides) == 2 or any(one.data.get(SETTLES_CONFLICT) for one in answered)


def raise_conflict(older: Memory, later: Memory, case: Case) -> None:
    """It warns on both, and the first that stands is the item in the queue."""
    claim, reply, first = case.older.claim.source, case.older.replies[0].source, None
    for memory, other, age, own, theirs in (
        (later, older, "older", reply, claim),
        (older, later, "newer", claim, reply),
    ):
        first = concerns.raise_concern(
            memory,
            Reason.CONFLICT,
            evidence(older, later),
            other=other,
            is_mirror=first is not None,
            detail=f"Disagrees with the {age}",
            data={"kind": case.kind, "own": own, "theirs": theirs},
        )


def note_later(older: Memory, later: Memory) -> None:
    """Keyed by what they mean, so that mending a path in either does not ask the question again."""
    meanings = [f"{one.pk}:{one.evidence_from}" for one in (older, later)]
    # Mending a typo in the older one must not make it the later.
    if not between(older, later).filter(reason=Reason.NEWER_NOTE, closed_at=None).exists():
        concerns.raise_concern(older, Reason.NEWER_NOTE, meanings, other=later, detail=LATER)


def record_both_hold(one: Memory, other: Memory, *, settles_conflict: bool) -> None:
    """It may come before the worker has compared the two, and is then there for the worker to find."""
    note_later(*by_age(one, other))
    notes = between(one, other).filter(reason=Reason.NEWER_NOTE)
    conflicts = between(one, other).filter(reason=Reason.CONFLICT, closed_at=None)
    # Undoing leaves `data` as it is, so an earlier answer's is cleared, and it is set only where needed.
    notes.filter(is_dismissed=False).update(data={})
    concerns.close(notes.filter(closed_at=None), dismiss=True)
    if settles_conflict and not conflicts.exists():
        notes.update(data={SETTLES_CONFLICT: True})
    elif settles_conflict:
        concerns.close(conflicts, dismiss=True)


def hand_on_notes(old: Memory, new: Memory) -> None:
    """What was outdated by a memory is no less so once that has been replaced in its turn."""
    for note in old.named_by.filter(reason=Reason.NEWER_NOTE, closed_at=None).exclude(memory=new):
        if note.memory.written_at < new.written_at and note.memory not in answers(new):
            note_later(note.memory, new)

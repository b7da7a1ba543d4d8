"""Raising and closing concerns. Callers hold `scope.changing()`."""

import hashlib
from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memories.models import Content, Memory
from memories.review.edits import answers
from memories.review.models import IS_QUEUED, PAIRS, Concern, Reason


def key_of(evidence: Iterable[object]) -> str:
    return hashlib.sha256("\0".join(map(str, evidence)).encode()).hexdigest()


def raise_concern(
    memory: Memory, reason: Reason, evidence: Iterable[object], **fields: Any
) -> Concern | None:
    """Opens a concern, unless a person has dismissed this very evidence."""
    # The worker's rows may be older than a move, and a concern must never name another domain's memory.
    sides = {memory.pk, fields.get("other", memory).pk}
    if Memory.objects.filter(pk__in=sides, domain_id=memory.domain_id).count() < len(sides):
        return None
    key = key_of(evidence)
    concern = memory.concerns.filter(reason=reason, evidence=key).first()
    if concern and concern.is_dismissed:
        return None
    is_reunited = concern and "other" in fields and concern.other_id is None
    if concern is None or concern.closed_at or is_reunited:
        fields.setdefault("is_escalated", False)
        fields |= {"domain_id": memory.domain_id, "raised_at": timezone.now(), "closed_at": None}
        concern, _ = memory.concerns.update_or_create(reason=reason, evidence=key, defaults=fields)
        if concern.is_queued:
            # A snooze was about what was known then.
            Memory.objects.filter(pk=memory.pk).update(snoozed_until=None)
    return concern


def open_about(memory: Memory) -> QuerySet[Concern]:
    """The memory's own open concerns, and those on others that name it."""
    return Concern.objects.filter(Q(memory=memory) | Q(other=memory), closed_at=None)


def open_on(memory: Memory, reasons: Iterable[Reason]) -> QuerySet[Concern]:
    """A conflict or a repeat belongs to both of its memories, so either one can settle it."""
    return open_about(memory).filter(Q(memory=memory) | Q(reason__in=PAIRS), reason__in=reasons)


def flags_answered_by(text: Content, memory: Memory) -> QuerySet[Concern]:
    flags = open_on(memory, [Reason.FLAGGED])
    said = [(flag.pk, flag.reaction) for flag in flags.select_related("reaction__revision")]
    return flags.filter(pk__in=[pk for pk, one in said if one and answers(one.note, one.revision, text)])


def parted_conflicts_answered_by(text: Content, memory: Memory) -> QuerySet[Concern]:
    """Their other side is in another domain, so the worker cannot judge them again."""
    parted = open_on(memory, [Reason.CONFLICT]).filter(other=None)
    disputed = [(one.pk, one.data.get("own") or "") for one in parted]
    return parted.filter(pk__in=[pk for pk, words in disputed if answers(words, memory, text)])


def flags_that_stand(memory: Memory) -> list[Concern]:
    """Those that nobody has dismissed, on something that the memory still says. A person has one note."""
    flags = memory.concerns.filter(reason=Reason.FLAGGED, reaction__is_withdrawn=False)
    standing, have_spoken = [], set()
    for flag in flags.select_related("reaction__revision").order_by("-raised_at"):
        assert flag.reaction
        author = flag.reaction.author_id
        if author in have_spoken or answers(flag.reaction.note, flag.reaction.revision, memory):
            continue
        if not flag.is_dismissed:
            standing.append(flag)
        if flag.reaction.note:
            have_spoken.add(author)
    return standing


def reopen_flags(memory: Memory) -> None:
    """For a text that comes back into use: its flags had lapsed, and nobody answered them."""
    memory.concerns.filter(pk__in=[flag.pk for flag in flags_that_stand(memory)]).update(closed_at=None)


def dismiss_own_side(memory: Memory) -> None:
    """Vouching for one side of a conflict does not make the other true, so that one stays in the queue."""
    conflicts = open_on(memory, [Reason.CONFLICT])
    conflicts.filter(other=memory).update(is_mirror=False)
    close(conflicts.filter(memory=memory), dismiss=True)


def close(concerns: QuerySet[Concern], *, dismiss: bool = False) -> None:
    """`dismiss` is a person's word that the evidence does not matter; otherwise it has simply lapsed."""
    affected = list(concerns.values_list("memory", flat=True))
    concerns.update(closed_at=timezone.now(), is_dismissed=dismiss)
    still_open = Concern.objects.filter(IS_QUEUED, memory=OuterRef("pk"), closed_at=None)
    Memory.objects.filter(~Exists(still_open), pk__in=affected).update(assignee_id=None, snoozed_until=None)

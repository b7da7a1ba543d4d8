"""Raising and closing concerns. Callers hold `scope.changing()`."""

import hashlib
from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memories.models import Concern, Memory, Reason
from memories.models.review import PAIRS


def raise_concern(
    memory: Memory, reason: Reason, evidence: Iterable[object], **fields: Any
) -> Concern | None:
    """Opens a concern, unless a person has dismissed this very evidence."""
    # The worker's rows may be older than a move, and a concern must never name another domain's memory.
    sides = {memory.pk, fields.get("other", memory).pk}
    if Memory.objects.filter(pk__in=sides, domain_id=memory.domain_id).count() < len(sides):
        return None
    key = hashlib.sha256("\0".join(map(str, evidence)).encode()).hexdigest()
    concern = memory.concerns.filter(reason=reason, evidence=key).first()
    if concern and concern.is_dismissed:
        return None
    if concern is None or concern.closed_at:
        fields |= {"domain_id": memory.domain_id, "raised_at": timezone.now(), "closed_at": None}
        concern, _ = memory.concerns.update_or_create(reason=reason, evidence=key, defaults=fields)
        # A snooze was about what was known then.
        Memory.objects.filter(pk=memory.pk).update(snoozed_until=None)
    return concern


def open_about(memory: Memory) -> QuerySet[Concern]:
    """The memory's own open concerns, and those on others that name it."""
    return Concern.objects.filter(Q(memory=memory) | Q(other=memory), closed_at=None)


def open_on(memory: Memory, reasons: Iterable[Reason]) -> QuerySet[Concern]:
    """A conflict or a repeat belongs to both of its memories, so either one can settle it."""
    return open_about(memory).filter(Q(memory=memory) | Q(reason__in=PAIRS), reason__in=reasons)


def reopen_flags(memory: Memory) -> None:
    """For a text that comes back into use: its flags had lapsed, and nobody answered them."""
    lapsed = memory.concerns.filter(reason=Reason.FLAGGED, is_dismissed=False)
    lapsed.filter(reaction__in=memory.present_reactions).update(closed_at=None)


def close(concerns: QuerySet[Concern], *, dismiss: bool = False) -> None:
    """`dismiss` is a person's word that the evidence does not matter; otherwise it has simply lapsed."""
    affected = list(concerns.values_list("memory", flat=True))
    concerns.update(closed_at=timezone.now(), is_dismissed=dismiss)
    still_open = Concern.objects.filter(memory=OuterRef("pk"), closed_at=None)
    Memory.objects.filter(~Exists(still_open), pk__in=affected).update(assignee_id=None, snoozed_until=None)

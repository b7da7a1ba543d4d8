"""Makes a memory's anchors and drift warnings agree with its text and its repository."""

import time
from collections import defaultdict

from django.db.models import QuerySet

from memories.models import Anchor, Concern, Memory, Reason, Repository, Status
from memories.review import concerns
from memories.review.drift import findings
from memories.review.drift.surveying import Survey, survey
from workspaces import scope

# Few enough that nobody's change waits noticeably for its turn.
BATCH = 25


def reconcile(memory: Memory) -> None:
    _reconcile_some(Memory.objects.filter(pk=memory.pk))
    vars(memory).pop("fetched_concerns", None)
    memory.refresh_from_db(fields=["is_anchored", "assignee_id", "snoozed_until"])


def catch_up(memories: QuerySet[Memory], seconds: float) -> int:
    """Reconciles those that are waiting for it, newest first, and returns how many it got to."""
    deadline, done = time.monotonic() + seconds, 0
    waiting = memories.filter(is_anchored=False).order_by("-written_at")
    while time.monotonic() < deadline and waiting.exists():
        done += _reconcile_some(waiting)
    return done


@scope.changing()
def _reconcile_some(waiting: QuerySet[Memory]) -> int:
    memories = list(waiting[:BATCH])
    kept: list[Anchor] = []
    # Those out of use keep their anchors as they are, in case they are brought back.
    live = [memory for memory in memories if memory.is_live]
    for surveyed in survey(live):
        anchors = _anchors(surveyed, surveyed.repository) if surveyed.repository else []
        if surveyed.memory.status == Status.ACTIVE:
            _warn(surveyed, anchors)
        kept += anchors
    Anchor.objects.filter(memory__in=live).delete()
    Anchor.objects.bulk_create(kept)
    return Memory.objects.filter(pk__in=[memory.pk for memory in memories]).update(is_anchored=True)


def _anchors(surveyed: Survey, repository: Repository) -> list[Anchor]:
    memory = surveyed.memory
    spellings = defaultdict(set)
    for mention, path in surveyed.named.items():
        spellings[path].add(mention.spelling)
    held = {anchor.path: anchor for anchor in memory.anchors.all() if anchor.repository_id == repository.pk}
    anchors = [
        held.get(path) or Anchor(memory=memory, domain_id=memory.domain_id, path=path) for path in spellings
    ]
    for anchor in anchors:
        anchor.repository, anchor.spellings = repository, sorted(spellings[anchor.path])
        _set_baseline(anchor, surveyed)
    return anchors


def _set_baseline(anchor: Anchor, surveyed: Survey) -> None:
    memory, entry = surveyed.memory, surveyed.entries[anchor.path]
    if anchor.blob and anchor.confirmed_at == memory.confirmed_at:
        return
    anchor.confirmed_at, anchor.blob, anchor.sketch = memory.confirmed_at, entry.blob, entry.sketch
    # Confirming closes this warning. If it is open, the confirmation was undone, and so is its baseline.
    for concern in _open(memory):
        if concern.reason == Reason.PATH_CHANGED and concern.data.get("path") == anchor.path:
            anchor.blob, anchor.sketch = concern.data.get("blob", ""), concern.data.get("sketch", "")


def _warn(surveyed: Survey, anchors: list[Anchor]) -> None:
    memory = surveyed.memory
    standing = set()
    for finding in filter(None, (findings.about(anchor, surveyed) for anchor in anchors)):
        fields = {"detail": finding.detail, "data": finding.data}
        if concern := concerns.raise_concern(memory, finding.reason, finding.evidence, **fields):
            standing.add(concern.pk)
            if concern.detail != finding.detail:
                Concern.objects.filter(pk=concern.pk).update(**fields)
    lapsed = [one.pk for one in _open(memory) if one.pk not in standing and not _is_unmeasured(one, surveyed)]
    if lapsed:
        concerns.close(Concern.objects.filter(pk__in=lapsed))


def _is_unmeasured(concern: Concern, surveyed: Survey) -> bool:
    """A webhook says that a rewritten file has changed again, but not whether it has changed back."""
    path = concern.data.get("path", "")
    if concern.reason != Reason.PATH_CHANGED or path not in surveyed.named.values():
        return False
    return not surveyed.entries[path].blob and not surveyed.entries[path].gone_at


def _open(memory: Memory) -> list[Concern]:
    return [concern for concern in memory.concerns.all() if not concern.closed_at]

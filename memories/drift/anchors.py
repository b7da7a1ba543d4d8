"""Makes a memory's anchors and warnings agree with its text and its repository."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import F, QuerySet, prefetch_related_objects
from django.utils import timezone

from memories.client.sketch import is_rewrite
from memories.drift import branches, commit_memories, fix, mentions, name_anchors, paths
from memories.drift.models import Anchor
from memories.drift.survey import Finding, Survey, memories_of, survey
from memories.drift.tree import Tree
from memories.models import Memory, Status
from memories.repositories.models import Repository
from memories.review import concerns
from memories.review.models import Concern, Reason
from workspaces.errors import Missing
from workspaces.tenancy import scope

# Few enough that nobody's change waits noticeably for its turn.
BATCH = 25


def about(anchor: Anchor, survey: Survey) -> Finding | None:
    entry, path = survey.entries[anchor.path], anchor.path
    data = {"path": path, "new_path": "", "commit": entry.gone_in, "spellings": anchor.spellings}
    if entry.gone_at and survey.knows_of_change(path):
        return None
    if new_path := survey.destination(path):
        detail = f"`{path}` has {'probably ' * entry.is_guess}moved to `{new_path}`."
        return Finding(
            Reason.PATH_MOVED, [path, entry.gone_in, new_path], detail, data | {"new_path": new_path}
        )
    if entry.gone_at:
        detail = f"`{path}` was deleted{' or renamed' * entry.is_guess}."
        return Finding(Reason.PATH_DELETED, [path, entry.gone_in], detail, data)
    if anchor.sketch and entry.sketch and is_rewrite(anchor.sketch, entry.sketch):
        detail = f"Most of `{path}` has been rewritten since this was written or last confirmed."
        data |= {"commit": anchor.repository.commit, "blob": anchor.blob, "sketch": anchor.sketch}
        return Finding(Reason.PATH_CHANGED, [path, anchor.blob, anchor.confirmed_at], detail, data)
    return None


def reconcile(memory: Memory, *, mending: bool = True) -> None:
    _reconcile_some(Memory.objects.filter(pk=memory.pk), mending)
    vars(memory).pop("fetched_concerns", None)
    memory.refresh_from_db()


def catch_up(memories: QuerySet[Memory], seconds: float) -> int:
    """Reconciles those that are waiting for it, newest first, and returns how many it got to."""
    deadline, done = time.monotonic() + seconds, 0
    waiting = memories.filter(is_anchored=False).order_by("-written_at")
    while time.monotonic() < deadline and waiting.exists():
        done += _reconcile_some(waiting)
    return done


@scope.changing()
def _reconcile_some(waiting: QuerySet[Memory], mending: bool = True) -> int:
    memories = list(waiting[:BATCH])
    kept: list[Anchor] = []
    # Those out of use keep their anchors as they are, in case they are brought back.
    live = [memory for memory in memories if memory.is_live]
    surveys = list(survey(live))
    if mended := [one.memory.pk for one in surveys if mending and fix.mend(one)]:
        surveys = [one for one in surveys if one.memory.pk not in mended]
        surveys += survey(list(Memory.objects.filter(pk__in=mended)))
    prefetch_related_objects([one.memory for one in surveys], "name_anchors", "branch_work")
    named = name_anchors.update(surveys)
    for surveyed in surveys:
        anchors = _anchors(surveyed, surveyed.repository) if surveyed.repository else []
        if surveyed.memory.status == Status.ACTIVE:
            findings = [about(anchor, surveyed) for anchor in anchors]
            findings += name_anchors.findings(surveyed.memory, named[surveyed.memory])
            if surveyed.memory.is_of_a_commit and not surveyed.memory.is_protected:
                commit_memories.follow(surveyed, list(filter(None, findings)))
            else:
                _warn(surveyed, [*findings, branches.finding(surveyed)])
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


def _warn(surveyed: Survey, findings: list[Finding | None]) -> None:
    memory = surveyed.memory
    standing = set()
    for finding in filter(None, findings):
        fields = {"detail": finding.detail, "data": finding.data, "is_escalated": finding.is_escalated}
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


def prepare(repository: Repository, seconds: float) -> None:
    """Memories just learned or confirmed were about the tree as it is before the change."""
    if not repository.commit:
        return
    outdated = repository.anchors.exclude(confirmed_at=F("memory__confirmed_at")).values("memory")
    with scope.changing():
        memories_of(repository).filter(pk__in=outdated).update(is_anchored=False)
    catch_up(memories_of(repository), seconds)


@contextmanager
def locked(repository: Repository) -> Iterator[None]:
    """A repository's changes take turns among themselves, and hold up nothing else."""
    with scope.writing():
        try:
            repository.refresh_from_db(from_queryset=Repository.objects.select_for_update(no_key=True))
        except Repository.DoesNotExist:
            raise Missing("The repository has just been removed from the workspace.") from None
        yield


def store(tree: Tree) -> None:
    """Saves the tree, and marks the memories that it may affect. The last step inside `locked`."""
    repository, names = tree.repository, tree.save()
    is_first, repository.synced_at = repository.synced_at is None, timezone.now()
    repository.file_count = sum(not paths.is_folder(path) for path in tree.present())
    repository.save()
    if is_first:
        # Also those that give no path: they may give names, or come from a branch.
        with scope.changing():
            memories_of(repository).update(is_anchored=False)
    if is_first or not names:
        return
    # Reading every text is slow, so it is done before the workspace's turn is taken, and checked in it.
    memories = memories_of(repository)
    unaffected = {
        (memory.pk, memory.version)
        for memory in memories.iterator()
        if names.isdisjoint(mentions.names_in(mentions.in_memory(memory)))
    }
    with scope.changing():
        affected = [
            pk for pk, version in memories.values_list("pk", "version") if (pk, version) not in unaffected
        ]
        Memory.objects.filter(pk__in=affected).update(is_anchored=False)

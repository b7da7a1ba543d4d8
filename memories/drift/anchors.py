"""Makes a memory's anchors and warnings agree with its text and its repository."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F, Prefetch, QuerySet, prefetch_related_objects
from django.utils import timezone

from memories.drift import mentions, paths
from memories.drift.mentions import Mention
from memories.drift.models import Anchor, Entry
from memories.drift.resolve import Resolver
from memories.drift.tree import Tree, entries_at
from memories.models import LIVE, Memory, Status
from memories.repositories.models import Repository
from memories.review import concerns
from memories.review.models import DRIFT, Concern, Reason
from workspaces.errors import Missing
from workspaces.tenancy import scope

# For each name, the paths that have or had it, and when they went.
Namesakes = dict[str, dict[str, datetime | None]]

# Few enough that nobody's change waits noticeably for its turn.
BATCH = 25


@dataclass(frozen=True)
class Survey:
    """What one memory names. Its anchors and its concerns about drift, closed ones too, come with it."""

    memory: Memory
    repository: Repository | None
    named: dict[Mention, str]
    entries: dict[str, Entry]

    def destination(self, path: str) -> str:
        """Where the path has moved, if that is still there."""
        target = self.entries.get(self.entries[path].moved_to)
        return target.path if target and not target.gone_at else ""


def repositories_by_name() -> dict[str, Repository]:
    """A memory may give a bare name, which means the one repository that is called so."""
    repositories = [
        one
        for one in Repository.objects.filter(merged_into=None).defer("history", "lineage")
        if one.is_watched
    ]
    short_names = [repository.short_name for repository in repositories]
    bare = {one.short_name: one for one in repositories if short_names.count(one.short_name) == 1}
    return bare | {repository.name: repository for repository in repositories}


def survey(memories: list[Memory]) -> Iterator[Survey]:
    """The memories must be fresh from the database, since what is fetched with them stays on them."""
    prefetch_related_objects(
        memories, "anchors", Prefetch("concerns", Concern.objects.filter(reason__in=DRIFT))
    )
    repositories = repositories_by_name()
    groups = defaultdict(list)
    for memory in memories:
        groups[repositories.get(memory.repo)].append(memory)
    for repository, group in groups.items():
        if repository:
            yield from _survey_in(repository, group)
        else:
            yield from (Survey(memory, None, {}, {}) for memory in group)


def _survey_in(repository: Repository, memories: list[Memory]) -> Iterator[Survey]:
    found = {memory: mentions.in_memory(memory) for memory in memories}
    known = namesakes(repository, set().union(*map(mentions.names_in, found.values())))
    named = {memory: _resolve(memory, found[memory], repository, known) for memory in memories}
    entries = _entries(repository, {path for one in named.values() for path in one.values()})
    entries |= _entries(repository, {entry.moved_to for entry in entries.values() if entry.moved_to})
    for memory in memories:
        yield Survey(memory, repository, named[memory], entries)


def namesakes(repository: Repository, names: set[str]) -> Namesakes:
    # Not as models: a large repository has thousands of files called index.ts.
    by_name: Namesakes = defaultdict(dict)
    for name, path, gone_at in repository.entries.filter(name__in=names).values_list(
        "name", "path", "gone_at"
    ):
        by_name[name][path] = gone_at
    return by_name


def _entries(repository: Repository, wanted: set[str]) -> dict[str, Entry]:
    return {entry.path: entry for entry in entries_at(repository, wanted)}


def _resolve(
    memory: Memory, found: list[Mention], repository: Repository, known: Namesakes
) -> dict[Mention, str]:
    held = {anchor.path for anchor in memory.anchors.all()}
    held |= {concern.data.get("path") for concern in memory.concerns.all()}

    def counts(path: str, gone_at: datetime | None) -> bool:
        # Whoever names a path that is gone already is telling its history.
        return gone_at is None or gone_at > memory.written_at or path in held

    by_name = {
        name: [path for path, gone_at in known[name].items() if counts(path, gone_at)]
        for name in mentions.names_in(found)
    }
    resolver = Resolver(by_name, repository.short_name, is_complete=bool(repository.listed_commit))
    resolver.settle(pair for pair in _settled(memory, repository) if pair[1] in known[paths.name_of(pair[1])])
    return resolver.resolve_all(found)


def _settled(memory: Memory, repository: Repository) -> Iterator[tuple[str, str]]:
    for anchor in memory.anchors.all():
        if anchor.repository_id == repository.pk:
            yield from ((spelling, anchor.path) for spelling in anchor.spellings)
    # Undoing a fix brings back the text and its warning, but not the anchor.
    for concern in memory.concerns.all():
        if not concern.closed_at:
            yield from ((spelling, concern.data["path"]) for spelling in concern.data.get("spellings", []))


@dataclass(frozen=True)
class Finding:
    reason: Reason
    # A dismissed warning returns when this differs.
    evidence: list[object]
    detail: str
    data: dict[str, Any]


def about(anchor: Anchor, survey: Survey) -> Finding | None:
    entry, path = survey.entries[anchor.path], anchor.path
    data = {"path": path, "new_path": "", "commit": entry.gone_in, "spellings": anchor.spellings}
    if new_path := survey.destination(path):
        detail = f"`{path}` has {'probably ' * entry.is_guess}moved to `{new_path}`."
        return Finding(
            Reason.PATH_MOVED, [path, entry.gone_in, new_path], detail, data | {"new_path": new_path}
        )
    if entry.gone_at:
        detail = f"`{path}` was deleted{' or renamed' * entry.is_guess}."
        return Finding(Reason.PATH_DELETED, [path, entry.gone_in], detail, data)
    if anchor.sketch and entry.sketch and paths.is_rewrite(anchor.sketch, entry.sketch):
        detail = f"Most of `{path}` has been rewritten since this was written or last confirmed."
        data |= {"commit": anchor.repository.commit, "blob": anchor.blob, "sketch": anchor.sketch}
        return Finding(Reason.PATH_CHANGED, [path, anchor.blob, anchor.confirmed_at], detail, data)
    return None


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
    for finding in filter(None, (about(anchor, surveyed) for anchor in anchors)):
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


def memories_of(repository: Repository) -> QuerySet[Memory]:
    names = [name for name, named in repositories_by_name().items() if named == repository]
    return Memory.objects.filter(repo__in=names, status__in=LIVE)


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
            raise Missing("The repository has just been forgotten.") from None
        yield


def store(tree: Tree) -> None:
    """Saves the tree, and marks the memories that it may affect. The last step inside `locked`."""
    repository, names = tree.repository, tree.save()
    repository.synced_at = timezone.now()
    repository.file_count = sum(not paths.is_folder(path) for path in tree.present())
    repository.save()
    if not names:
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

"""Which paths of its repository each memory names. It changes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Prefetch, QuerySet, prefetch_related_objects

from memories.drift import mentions, names, paths
from memories.drift.mentions import Mention
from memories.drift.models import Entry
from memories.drift.resolve import Resolver
from memories.drift.tree import entries_at
from memories.models import LIVE, Memory
from memories.repositories.models import Repository
from memories.review.models import DRIFT, Concern, Reason

# For each name, the paths that have or had it, and when they went.
Namesakes = dict[str, dict[str, datetime | None]]


class Finding(NamedTuple):
    reason: Reason
    # A dismissed warning returns when this differs.
    evidence: list[object]
    detail: str
    data: dict[str, Any]
    is_escalated: bool = False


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

    def knows_of_change(self, path: str) -> bool:
        """The memory itself says that the path has gone, or names the file that it has become."""
        new_path = self.destination(path)
        if new_path and not paths.is_folder(path) and new_path in self.named.values():
            return True
        written = {mention.written for mention, named in self.named.items() if named == path}
        return any(names.tells_of_removal(self.memory, one) for one in written)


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


def fetch_anchors(memories: list[Memory]) -> None:
    about_drift = Concern.objects.filter(reason__in=[*DRIFT, Reason.UNMERGED])
    prefetch_related_objects(memories, "anchors", Prefetch("concerns", about_drift))


def survey(memories: list[Memory]) -> Iterator[Survey]:
    """The memories must be fresh from the database, since what is fetched with them stays on them."""
    fetch_anchors(memories)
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
    is_listed = bool(repository.listed_commit)
    named = {
        memory: resolve(memory, found[memory], repository, known, is_complete=is_listed)
        for memory in memories
    }
    entries = _entries(repository, {path for one in named.values() for path in one.values()})
    entries |= _entries(repository, {entry.moved_to for entry in entries.values() if entry.moved_to})
    for memory in memories:
        yield Survey(memory, repository, named[memory], entries)


def namesakes(repository: Repository, wanted: set[str]) -> Namesakes:
    # Not as models: a large repository has thousands of files called index.ts.
    by_name: Namesakes = defaultdict(dict)
    for name, path, gone_at in Entry.objects.filter(repository=repository.pk, name__in=wanted).values_list(
        "name", "path", "gone_at"
    ):
        by_name[name][path] = gone_at
    return by_name


def _entries(repository: Repository, wanted: set[str]) -> dict[str, Entry]:
    return {entry.path: entry for entry in entries_at(repository, wanted)}


def resolve(
    memory: Memory, found: list[Mention], repository: Repository, known: Namesakes, *, is_complete: bool
) -> dict[Mention, str]:
    held = {anchor.path for anchor in memory.anchors.all()}
    held |= {concern.data.get("path") for concern in memory.concerns.all()}
    # Whoever edits one line of a document has not looked at the others.
    written_at = memory.created_at if memory.source else memory.written_at

    def counts(path: str, gone_at: datetime | None) -> bool:
        # Whoever names a path that is gone already is telling its history.
        return gone_at is None or gone_at > written_at or path in held

    by_name = {
        name: [path for path, gone_at in known[name].items() if counts(path, gone_at)]
        for name in mentions.names_in(found)
    }
    resolver = Resolver(by_name, repository.short_name, is_complete=is_complete)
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


def memories_of(repository: Repository) -> QuerySet[Memory]:
    known_as = [name for name, named in repositories_by_name().items() if named == repository]
    return Memory.objects.filter(repo__in=[repository.name, *known_as], status__in=LIVE)

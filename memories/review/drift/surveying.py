"""Holds memories against their repositories' entries, reading only those that they might name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import Prefetch, prefetch_related_objects

from memories.models import Concern, Entry, Memory, Repository
from memories.models.review import DRIFT
from memories.review.drift import mentions, paths
from memories.review.drift.mentions import Mention
from memories.review.drift.resolving import Resolver


@dataclass(frozen=True)
class Survey:
    """What one memory names. Its anchors and its concerns about drift, closed ones too, come with it."""

    memory: Memory
    repository: Repository | None
    named: dict[Mention, str]
    entries: dict[str, Entry]
    resolver: Resolver

    def destination(self, path: str) -> str:
        """Where the path has moved, if that is still there."""
        target = self.entries.get(self.entries[path].moved_to)
        return target.path if target and not target.gone_at else ""


def repositories_by_name() -> dict[str, Repository]:
    """A memory may give a bare name, which means the one repository that is called so."""
    repositories = list(Repository.objects.defer("history"))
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
            yield from (Survey(memory, None, {}, {}, Resolver({}, "")) for memory in group)


def _survey_in(repository: Repository, memories: list[Memory]) -> Iterator[Survey]:
    found = {memory: mentions.in_memory(memory) for memory in memories}
    names = {memory: mentions.names_in(found[memory]) for memory in memories}
    by_name = _entries_called(repository, set().union(*names.values()))
    targets = {paths.name_of(one.moved_to) for group in by_name.values() for one in group if one.moved_to}
    by_name |= _entries_called(repository, targets - by_name.keys())
    entries = {entry.path: entry for group in by_name.values() for entry in group}
    for memory in memories:
        resolver = _resolver(memory, repository, by_name, names[memory] | targets)
        resolver.settle(pair for pair in _settled(memory, repository) if pair[1] in entries)
        yield Survey(memory, repository, resolver.resolve_all(found[memory]), entries, resolver)


def _entries_called(repository: Repository, names: set[str]) -> dict[str, list[Entry]]:
    by_name = defaultdict(list)
    for entry in repository.entries.filter(name__in=names):
        by_name[entry.name].append(entry)
    return dict(by_name)


def _resolver(
    memory: Memory, repository: Repository, by_name: dict[str, list[Entry]], names: Iterable[str]
) -> Resolver:
    held = {anchor.path for anchor in memory.anchors.all()}
    held |= {concern.data.get("path") for concern in memory.concerns.all()}

    def counts(entry: Entry) -> bool:
        # Whoever names a path that is gone already is telling its history.
        return not entry.gone_at or entry.gone_at > memory.written_at or entry.path in held

    known = {name: [entry.path for entry in by_name.get(name, []) if counts(entry)] for name in names}
    return Resolver(known, repository.name, is_complete=bool(repository.listed_commit))


def _settled(memory: Memory, repository: Repository) -> Iterator[tuple[str, str]]:
    for anchor in memory.anchors.all():
        if anchor.repository_id == repository.pk:
            yield from ((spelling, anchor.path) for spelling in anchor.spellings)
    # Undoing a fix brings back the text and its warning, but not the anchor.
    for concern in memory.concerns.all():
        if not concern.closed_at:
            yield from ((spelling, concern.data["path"]) for spelling in concern.data.get("spellings", []))

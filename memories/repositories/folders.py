"""A repository's map: for each folder, its memories, the stale ones, and the runs that worked there."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from memories.drift.models import Anchor
from memories.models import Memory, Status
from memories.repositories.models import Repository
from memories.review.models import DISPUTES, DRIFT, Concern
from memories.review.trust import is_overdue
from memories.teamwork.models import Context
from workspaces.tenancy.actors import Actor

DAYS = 30


@dataclass
class Place:
    """A file or, with a slash at its end, a folder."""

    name: str
    path: str
    files: int = 0
    memories: set[UUID] = field(default_factory=set)
    stale: set[UUID] = field(default_factory=set)
    runs: set[UUID] = field(default_factory=set)
    failed: set[UUID] = field(default_factory=set)

    @property
    def is_folder(self) -> bool:
        return self.name.endswith("/")

    @property
    def is_gap(self) -> bool:
        return bool(self.failed and not self.memories)


def inside(repository: Repository, folder: str, *, actor: Actor) -> list[Place]:
    """Its folders, then its files. What is gone is there as long as a memory names it."""
    places: dict[str, Place] = {}

    def name_of(path: str) -> str:
        return "".join(path[len(folder) :].partition("/")[:2])

    def place_of(path: str) -> Place:
        if (name := name_of(path)) not in places:
            places[name] = Place(name, folder + name)
        return places[name]

    present = repository.entries.filter(gone_at=None, path__startswith=folder).exclude(path=folder)
    for path in present.values_list("path", flat=True):
        place_of(path).files += not path.endswith("/")
    memories = Memory.objects.filter(status=Status.ACTIVE, repo=repository.name)
    doubts = Concern.objects.filter(closed_at=None, reason__in=[*DISPUTES, *DRIFT], memory__in=memories)
    stale = {
        *doubts.values_list("memory", flat=True),
        *memories.filter(is_overdue()).values_list("pk", flat=True),
    }
    anchors = Anchor.objects.filter(repository=repository, memory__in=memories, path__startswith=folder)
    for pk, path in anchors.exclude(path=folder).order_by().values_list("memory", "path"):
        place_of(path).memories.add(pk)
    for pk, path in _below(folder, memories.exclude(paths=[]).values_list("pk", "paths")):
        # Before a sync, the paths that memories give are all that is known of the tree.
        if not repository.synced_at or name_of(path) in places:
            place_of(path).memories.add(pk)
    opened, failed = _runs(repository, actor)
    for run, path in _below(folder, opened.items()):
        place_of(path).runs.add(run)
    for place in places.values():
        place.stale, place.failed = place.memories & stale, place.runs & failed
    # A run's files may be anything on its machine, such as a draft that was never committed.
    shown = [one for one in places.values() if one.files or one.memories]
    return sorted(shown, key=lambda one: (not one.is_folder, one.name.lower()))


def _below(folder: str, lists: Iterable[tuple[UUID, list[str]]]) -> list[tuple[UUID, str]]:
    return [(pk, path) for pk, paths in lists for path in paths if path.startswith(folder) and path != folder]


def _runs(repository: Repository, actor: Actor) -> tuple[dict[UUID, list[str]], set[UUID]]:
    """The files that each recent run worked on, and the runs that had a failing command or outcome."""
    contexts = Context.objects.filter(
        run__repo=repository.name,
        run__domain_id__in=actor.domains,
        run__started_at__gt=timezone.now() - timedelta(days=DAYS),
    )
    opened, failed = defaultdict[UUID, list[str]](list), set()
    fields = ("run", "opened", "run__failures", "run__outcomes", "run__fixes")
    for run, paths, failures, outcomes, fixes in contexts.exclude(opened=[]).values_list(*fields):
        opened[run] += paths
        if failures or (outcomes and not fixes):
            failed.add(run)
    return opened, failed

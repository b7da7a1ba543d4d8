"""The steps around any change to a repository's tree."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import F, QuerySet
from django.utils import timezone

from memories.models import Memory, Repository
from memories.models.memory import LIVE
from memories.review.drift import mentions, paths, reconciling
from memories.review.drift.surveying import repositories_by_name
from memories.review.drift.tree import Tree
from workspaces import scope
from workspaces.errors import Missing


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
    reconciling.catch_up(memories_of(repository), seconds)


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

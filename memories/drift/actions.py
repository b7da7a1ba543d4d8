"""Taking in news of a repository, from `lore sync` or from a forge's webhook."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count
from django.utils import timezone

from memories import tasks
from memories.actions import access
from memories.client.sources import Name
from memories.drift import branches, check, name_anchors, paths
from memories.drift import push as drift_push
from memories.drift.anchors import catch_up, locked, prepare, store
from memories.drift.push import read_push
from memories.drift.survey import memories_of
from memories.drift.sync import apply, fill_baselines, object_id, read_listing, why_not
from memories.drift.tree import Tree
from memories.models import Memory
from memories.repositories.actions import ensure_repository, name_for
from memories.repositories.models import Repository
from memories.review.models import DRIFT, Concern
from memories.validation.reader import Reader
from workspaces.errors import Conflict
from workspaces.models import Role
from workspaces.tenancy import gate, scope
from workspaces.tenancy.actors import Actor

# Seconds that a request spends on memories, before and again after the change. The worker does the rest.
SYNC_PATIENCE = 20
# Forges give up on a delivery after ten seconds.
PUSH_PATIENCE = 3
# `lore learn` answers about one memory, which is the newest and so is taken first.
LEARN_PATIENCE = 0.2


@dataclass(frozen=True)
class Wanted:
    """What a client needs to know before it syncs."""

    repository: Repository
    # The files that memories name, and the earlier blobs of theirs that have no sketch yet.
    paths: list[str] = field(default_factory=list)
    blobs: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Synced:
    repository: Repository
    # Why nothing was changed, or nothing.
    ignored: str
    notices: list[str]

    @property
    def warnings(self) -> dict[str, int]:
        memories = memories_of(self.repository)
        still_open = Concern.objects.filter(memory__in=memories, reason__in=DRIFT, closed_at=None).order_by()
        counts = dict(still_open.values_list("reason").annotate(Count("pk")))
        return {reason.value: counts.get(reason, 0) for reason in DRIFT}

    @property
    def anchored(self) -> int:
        anchors = self.repository.anchors.filter(memory__in=memories_of(self.repository))
        return anchors.values("memory").distinct().count()

    @property
    def indexing(self) -> int:
        return memories_of(self.repository).filter(is_anchored=False).count()


@dataclass(frozen=True)
class Questions:
    """What only a clone can find out."""

    repository: Repository
    names: list[dict[str, Any]] | list[Name]
    branches: list[dict[str, Any]] = field(default_factory=list)


def repository_at(address: object, *, actor: Actor) -> Repository:
    """Unsaved, if the workspace has only memories of it, or nothing."""
    name = name_for(address, actor=actor)
    return Repository.objects.filter(name=name).first() or Repository(name=name)


def begin_sync(address: object, *, actor: Actor) -> Wanted:
    actor.require(Role.MEMBER)
    repository = repository_at(address, actor=actor)
    if not repository.is_watched:
        return Wanted(repository)
    with scope.enter(Actor.system(actor.workspace)):
        prepare(repository, SYNC_PATIENCE)
    # Which files a restricted domain's memories name is that domain's business.
    readable = repository.anchors.filter(memory__in=Memory.objects.all())
    anchors = list(readable.values_list("path", "blob", "sketch"))
    files = {path for path, _, _ in anchors if not paths.is_folder(path)}
    return Wanted(
        repository, sorted(files), sorted({blob for _, blob, sketch in anchors if blob and not sketch})
    )


def sync(arguments: Any, *, actor: Actor) -> Synced:
    actor.require(Role.MEMBER)
    listing = read_listing(arguments)
    repository = ensure_repository(listing.repo, actor=actor)
    # A repository is the whole workspace's, whichever domains the caller may read.
    with scope.enter(Actor.system(actor.workspace)):
        prepare(repository, SYNC_PATIENCE)
        with locked(repository):
            if not (ignored := why_not(repository, listing)):
                tree = Tree(repository)
                apply(tree, listing)
                store(tree)
                fill_baselines(repository, listing)
        _follow_up(repository, SYNC_PATIENCE)
    left_out = f"Paths left out for their length or for characters that cannot be shown: {listing.left_out}."
    notices = [*([left_out] if listing.left_out else []), *(actor.place.notices if actor.place else [])]
    return Synced(repository, ignored, notices)


def questions(address: object, short_id: str = "", *, actor: Actor) -> Questions:
    """About the memories that the caller may read, or about the branch of the one that is named."""
    actor.require(Role.MEMBER)
    repository = repository_at(address, actor=actor)
    if not repository.listed_commit:
        return Questions(repository, [])
    if short_id:
        memory = access.find(short_id)
        catch_up(memories_of(repository).filter(pk=memory.pk), SYNC_PATIENCE)
        return Questions(repository, [], branches.questions(repository, memory))
    return Questions(repository, name_anchors.questions(repository), branches.questions(repository))


def answer_questions(arguments: Any, *, actor: Actor) -> Synced:
    actor.require(Role.MEMBER)
    repository = repository_at(Reader(arguments).arguments.get("repo"), actor=actor)
    if not repository.listed_commit:
        raise Conflict("Send the commit's files first.")
    with locked(repository), scope.changing():
        if (
            arguments.get("names")
            and object_id(arguments.get("commit"), "commit") != repository.listed_commit
        ):
            raise Conflict("Another sync came in meanwhile. Sync again.")
        name_anchors.record(repository, arguments.get("names"))
        branches.record(repository, arguments.get("branches"))
    with scope.enter(Actor.system(actor.workspace)):
        _follow_up(repository, SYNC_PATIENCE if arguments.get("commit") else LEARN_PATIENCE)
    return Synced(repository, "", [])


def begin_check(address: object, *, actor: Actor) -> Questions:
    repository = repository_at(address, actor=actor)
    return Questions(repository, check.names_in(repository))


def check_change(arguments: Any, *, actor: Actor) -> tuple[Repository, list[check.Affected]]:
    repository = repository_at(Reader(arguments).arguments.get("repo"), actor=actor)
    return repository, check.affected(repository, arguments)


def receive_request(repository: Repository, payload: Any) -> None:
    """A pull or merge request says for certain what became of a branch."""
    if ending := branches.read_request(repository, payload):
        prepare(repository, PUSH_PATIENCE)
        with scope.changing():
            branches.hear_of_request(repository, *ending)
        _follow_up(repository, PUSH_PATIENCE)


def receive_push(repository: Repository, payload: Any) -> Synced:
    """The caller has checked the delivery's signature, which stands in for an actor."""
    push = read_push(payload)
    prepare(repository, PUSH_PATIENCE)
    with locked(repository):
        if not (ignored := drift_push.why_not(repository, push)):
            tree = Tree(repository)
            drift_push.apply(tree, push)
            store(tree)
    _follow_up(repository, PUSH_PATIENCE)
    cut_short = "The delivery does not list every change of the push. `lore sync` finds the rest."
    return Synced(repository, ignored, [cut_short] if push.is_cut_short and not ignored else [])


def note_delivery(repository: Repository) -> None:
    with suppress(gate.Closed), scope.writing():
        Repository.objects.filter(pk=repository.pk).update(webhook_at=timezone.now())


def _follow_up(repository: Repository, seconds: float) -> None:
    # The news is stored, so a move that begins now only leaves the rest to the worker.
    with suppress(gate.Closed):
        catch_up(memories_of(repository), seconds)
    tasks.nudge()

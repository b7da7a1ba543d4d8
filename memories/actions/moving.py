"""Moving memories to another domain."""

from dataclasses import dataclass
from uuid import UUID

from django.apps import apps
from django.db.models import Q, QuerySet

from memories import tasks
from memories.models import Census, Concern, Event, Memory, signature
from memories.models.memory import LIVE
from memories.review import concerns
from memories.search import census, vectors, words
from workspaces import scope
from workspaces.actors import Actor
from workspaces.models import Domain, Role


@dataclass(frozen=True)
class Moved:
    count: int
    # Left where they were, because the target has their text or their topic already.
    left: int


@scope.changing()
def move(memories: QuerySet[Memory], target: Domain, *, actor: Actor) -> Moved:
    """What a memory replaced goes with it, since a line of successors must not cross a restriction."""
    actor.require(Role.CURATOR)
    heads = Memory.objects.filter(pk__in=_heads(memories.exclude(domain_id=target.pk)))
    free = _free_to_move(heads, target)
    left = heads.count() - len(free)
    ids = _with_predecessors(free)

    # A conflict or a repeat is judged within one domain, and names the other memory.
    parted = Concern.objects.filter(Q(memory__in=ids) ^ Q(other__in=ids), other__isnull=False)
    concerns.close(parted.filter(closed_at=None))
    parted.delete()
    vectors.hold_off(ids)
    census.outdate(
        [target.pk, *Memory.objects.filter(pk__in=ids).values_list("domain_id", flat=True).distinct()]
    )
    words.move(ids, target.pk)
    for model in apps.get_app_config("memories").get_models():
        if issubclass(model, scope.InDomain) and model not in (Memory, Census):
            model._default_manager.filter(memory__in=ids).update(domain_id=target.pk)
    Memory.objects.filter(pk__in=ids).update(domain_id=target.pk, is_judged=False, assignee_id=None)
    Event.objects.bulk_create(
        Event(
            action=Event.Action.MOVED,
            memory_id=pk,
            short_id=short_id,
            domain_id=target.pk,
            **signature(actor),
        )
        for pk, short_id in Memory.objects.filter(pk__in=free).values_list("pk", "short_id")
    )
    tasks.nudge()
    return Moved(len(free), left)


def _heads(memories: QuerySet[Memory]) -> set[UUID]:
    heads: set[UUID] = set()
    while rows := list(memories.values_list("pk", "successor")):
        heads.update(pk for pk, successor in rows if successor is None)
        memories = Memory.objects.filter(pk__in=[successor for _, successor in rows if successor])
    return heads


def _free_to_move(heads: QuerySet[Memory], target: Domain) -> set[UUID]:
    there = Memory.objects.filter(domain_id=target.pk, status__in=LIVE).values_list("fingerprint", "topic")
    taken = {name for row in there for name in row if name}
    free = set()
    for pk, status, *names in heads.values_list("pk", "status", "fingerprint", "topic"):
        claims = set(filter(None, names)) if status in LIVE else set()
        if not claims & taken:
            free.add(pk)
            taken |= claims
    return free


def _with_predecessors(heads: set[UUID]) -> set[UUID]:
    ids, newest = set(heads), heads
    while newest := set(Memory.objects.filter(successor__in=newest).values_list("pk", flat=True)):
        ids |= newest
    return ids

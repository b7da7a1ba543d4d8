"""Takes an import back, last thing first. A memory that someone has worked on since is left as it is."""

from django.db.models import QuerySet
from django.utils import timezone

from memories.actions import lifecycle, quota, revisions, rights
from memories.models import Concern, Event, Memory, Reason, Revision, Status
from memories.review import concerns, trust
from memories.transfer import judging, marks, restoring, tickets
from memories.transfer.models import Import, Item, Origin, Outcome
from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Clash, Passing, Refusal

BATCH = 25


@scope.changing()
def undo_some(job: Import, *, actor: Actor) -> bool:
    """Returns False once nothing is left."""
    latest = job.items.filter(is_done=True).order_by("-task", "-place")
    items = list(latest[:BATCH])
    for item in items:
        try:
            with scope.writing(), quota.checking():
                _undo(item, actor)
        except Passing:
            raise
        except Refusal:
            job.not_undone += 1
    job.items.filter(pk__in=[item.pk for item in items]).delete()
    job.steps_done += len(items)
    return bool(items)


def _undo(item: Item, actor: Actor) -> None:
    if item.outcome == Outcome.TICKET:
        tickets.undo(item, actor)
    memory = Memory.objects.filter(pk=item.memory_id).first() if item.memory_id else None
    if memory and item.outcome not in (Outcome.UNCHANGED, Outcome.LEFT, Outcome.REFUSED):
        if item.task == Item.Task.RESTORE:
            restoring.require_untouched(item, memory)
            lifecycle.erase(memory, actor=actor)
        elif item.outcome in (Outcome.ADDED, Outcome.HELD):
            _take_away(item, memory, actor)
        else:
            _put_back(item, memory, actor)
    if memory and item.undo.get("source"):
        Memory.objects.filter(pk=memory.pk).update(source=item.undo["source"])
    if item.origin_id and "origin" in item.undo:
        _reset(Origin.objects.filter(pk=item.origin_id), item.undo["origin"])


def _reset(origin: QuerySet[Origin], before: dict[str, object] | None) -> None:
    if before is None:
        origin.delete()
        return
    is_there = Memory._base_manager.filter(pk=before["memory_id"]).exists()  # type: ignore[misc]
    origin.update(**before if is_there else before | {"memory_id": None})


def _take_away(item: Item, memory: Memory, actor: Actor) -> None:
    _require_as_left(item, memory)
    others = Origin.objects.filter(memory=memory, is_gone=False).exclude(
        pk__in=item.job.items.filter(memory=memory, origin__isnull=False).values("origin")
    )
    if others.exists():
        raise Clash("A later import has it too.")
    proposals = memory.revisions.filter(state=Revision.State.PROPOSED)
    if not (memory.reactions.exists() or proposals.exists() or memory.predecessors.exists()):
        lifecycle.erase(memory, actor=actor)
    elif memory.is_live:
        # What people said of it is theirs, and would be erased with it.
        lifecycle.retire(memory, actor=actor)


def _put_back(item: Item, memory: Memory, actor: Actor) -> None:
    proposals = memory.revisions.filter(pk__in=item.undo.get("proposals", []), state=Revision.State.PROPOSED)
    concerns.close(Concern.objects.filter(proposal__in=proposals))
    proposals.delete()
    if item.outcome == Outcome.FLAGGED:
        concerns.close(Concern.objects.filter(reaction=item.undo["flag"]))
        memory.reactions.filter(pk=item.undo["flag"]).delete()
        trust.recompute(memory)
    elif item.outcome in (Outcome.RETIRED, Outcome.SUPERSEDED):
        _revive(item, memory, actor)
    elif item.outcome != Outcome.PROPOSED:
        _revert(item, memory, actor)


def _revive(item: Item, memory: Memory, actor: Actor) -> None:
    last = memory.events.exclude(action__in=[Event.Action.HELPED, Event.Action.FLAGGED]).first()
    if memory.is_live:
        return
    if "twin" not in item.undo and not judging.was_ended_by_import(memory):
        raise Clash("Someone has retired it since.")
    if last and last.author_id != item.job.author_id:
        rights.require(lifecycle.may_revive(memory, actor), memory, actor)
    # One that was never approved must not be served by way of an undo.
    was_held = memory.concerns.filter(reason=Reason.PENDING).exists()
    if was_held and not memory.events.filter(action=Event.Action.APPROVED):
        raise Clash("It awaited approval.")
    memory.status, memory.successor = Status.ACTIVE, None
    revisions.save_for_another_look(memory)
    concerns.reopen_flags(memory)
    Event.record(Event.Action.REVIVED, memory, actor=actor)


def _revert(item: Item, memory: Memory, actor: Actor) -> None:
    _require_as_left(item, memory)
    if memory.status != item.undo["status"]:
        # Otherwise a text that nobody approved could take the place of the one that a curator did.
        raise Clash("It has been approved or retired since.")
    earlier = memory.revisions.filter(number=item.undo["version"]).first()
    if earlier and earlier.content != memory.content:
        is_same = (earlier.body, earlier.why) == (memory.body, memory.why)
        revision = revisions.draft_revision(memory, earlier.content, actor=actor)
        revisions.make_current(memory, revision, same_lesson=is_same)
        Event.record(Event.Action.UNDONE, memory, actor=actor)
    if item.outcome == Outcome.REVIVED and memory.is_live:
        lifecycle.retire(memory, actor=actor)
        item.undo["origin"]["ended_at"] = timezone.now()


def _require_as_left(item: Item, memory: Memory) -> None:
    if memory.is_protected or marks.mark(memory.content) != item.undo["left_as"]:
        raise Clash("Someone has worked on it since.")

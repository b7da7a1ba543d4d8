"""Takes out of use what has left its file, and decisions that their own records call superseded."""

from django.utils import timezone

from memories.actions import lifecycle, reacting
from memories.models import Memory, Status, Verdict
from memories.transfer import judging, marks
from memories.transfer.models import Item, Origin, Outcome
from memories.transfer.notes import remembered
from workspaces.actors import Actor


def remove(item: Item, actor: Actor) -> None:
    judging.attach_memories([item])
    item.outcome, item.reason = judging.of_removal(item)
    if item.origin:
        _take_out(item, item.origin, None, f"It is no longer in {item.file.path}.", actor)
        item.origin.is_gone = True
        item.origin.save()


def end(item: Item, actor: Actor) -> None:
    item.outcome, item.reason = judging.of_removal(item)
    if item.origin and item.memory:
        successor = _successor(item, item.memory)
        if successor and item.outcome == Outcome.RETIRED:
            item.outcome = Outcome.SUPERSEDED
        _take_out(item, item.origin, successor, f"{item.file.path} says that it no longer holds.", actor)
        item.origin.save()


def _take_out(item: Item, origin: Origin, successor: Memory | None, note: str, actor: Actor) -> None:
    item.undo = {"origin": remembered(origin)}
    memory = item.memory
    if memory is None or item.outcome == Outcome.UNCHANGED:
        return
    if item.outcome == Outcome.FLAGGED:
        flag = reacting.react(memory, {"verdict": Verdict.OUTDATED, "note": note}, actor=actor).reaction
        item.undo["flag"] = str(flag.pk)
        return
    if successor:
        lifecycle.supersede(memory, successor, actor=actor)
    else:
        lifecycle.retire(memory, actor=actor)
    origin.ended_at = timezone.now()


def _successor(item: Item, memory: Memory) -> Memory | None:
    """The first memory of the record that replaces it, or whatever has replaced that in turn."""
    path = (item.payload or {})["successor"]
    origins = Origin.objects.filter(shelf=item.job.shelf, path=path, key=marks.mark("0"), is_gone=False)
    found = Memory.objects.filter(pk__in=origins.values("memory"), domain_id=memory.domain_id).first()
    while found and found.successor:
        found = found.successor
    is_fit = found and found != memory and found.status == memory.status == Status.ACTIVE
    return found if is_fit else None

"""Applies a note: as a new memory, or as a change to the one that its section became before."""

from datetime import date, datetime
from typing import Any

from django.db.models import Max
from django.utils import timezone

from memories.actions import bulk, learning, lifecycle, revisions
from memories.models import Event, Memory, Revision
from memories.transfer import judging, marks, sources
from memories.transfer.models import Item, Origin, Outcome
from workspaces.actors import Actor

OUTCOMES = {
    learning.Outcome.STORED: Outcome.ADDED,
    learning.Outcome.PENDING: Outcome.HELD,
    learning.Outcome.KNOWN: Outcome.UNCHANGED,
    learning.Outcome.REVISED: Outcome.CHANGED,
    learning.Outcome.PROPOSED: Outcome.PROPOSED,
}
REMEMBERED = ("path", "memory_id", "key", "digest", "gist", "marks", "is_gone", "ended_at")


def add(items: list[Item], actor: Actor) -> None:
    """A copy waits for its original to be stored, and then becomes one more source of that."""
    repeats = {item.pk for item in sources.repeats(items)}
    for turn in ([one for one in items if (one.pk in repeats) == is_repeat] for is_repeat in (False, True)):
        if turn:
            _add(turn, actor)


def _add(items: list[Item], actor: Actor) -> None:
    began, copies = timezone.now(), sources.find_copies(items[0].job, items)
    results = iter(bulk.learn_many([item.lesson for item in items if item.pk not in copies], actor=actor))
    for item in items:
        copy = copies.get(item.pk)
        learned = learning.Learned(copy, learning.Outcome.KNOWN) if copy else next(results)
        foreseen = item.outcome, item.reason
        item.memory, item.outcome, item.reason = learned.memory, OUTCOMES[learned.outcome], ""
        item.undo = {"origin": remembered(item.origin), **_as_left(learned.memory)}
        item.undo["is_copy"] = learned.memory.title != item.lesson["title"] and copy is not None
        if item.outcome != Outcome.UNCHANGED and item.lesson["topic"]:
            _note_holder(item, learned.memory, began)
        elif item.outcome == Outcome.UNCHANGED and foreseen[1] == judging.MORE_PATHS:
            (item.outcome, item.reason), item.undo["only_paths"] = foreseen, True
    _record(items)


def apply(item: Item, actor: Actor) -> None:
    judging.attach_memories([item])
    outcome, item.reason = judging.of_note(item) if item.origin else (Outcome.ADDED, "")
    if outcome in (Outcome.ADDED, Outcome.HELD):
        add([item], actor)
        return
    item.outcome, item.undo = outcome, {"origin": remembered(item.origin)}
    if (memory := item.memory) and outcome != Outcome.LEFT:
        item.undo |= {"version": memory.version, "source": memory.source}
        if outcome == Outcome.REVIVED:
            lifecycle.revive(memory, actor=actor)
            outcome, _ = judging.of_note(item)
        _change(item, memory, outcome, actor)
        item.undo |= _as_left(memory)
    _record([item])


def remembered(origin: Origin | None) -> dict[str, Any] | None:
    if origin is None:
        return None
    values = {name: getattr(origin, name) for name in REMEMBERED}
    return values | {name: values[name] and str(values[name]) for name in ("memory_id", "ended_at")}


def _as_left(memory: Memory) -> dict[str, Any]:
    return {"left_as": marks.mark(memory.content), "status": memory.status}


def _proposed_since(began: datetime, memory: Memory) -> list[str]:
    proposals = memory.revisions.filter(state=Revision.State.PROPOSED, created_at__gte=began)
    return [str(pk) for pk in proposals.values_list("pk", flat=True)]


def _note_holder(item: Item, holder: Memory, began: datetime) -> None:
    """A note with a topic may have gone to a memory that was there, which undoing must not erase."""
    if item.outcome == Outcome.PROPOSED:
        item.undo["proposals"] = _proposed_since(began, holder)
    elif holder.created_at < began:
        item.outcome = Outcome.CHANGED
        earlier = holder.revisions.filter(created_at__lt=began, state=Revision.State.EARLIER)
        item.undo["version"] = earlier.aggregate(last=Max("number"))["last"]


def _change(item: Item, memory: Memory, outcome: str, actor: Actor) -> None:
    assert item.origin
    if memory.source == item.origin.path != item.file.path:
        memory.source = item.file.path
        memory.save(update_fields=["source"])
    changes = judging.changes(item)
    if changes.get("expires_on"):
        changes["expires_on"] = date.fromisoformat(changes["expires_on"])
    if outcome == Outcome.PROPOSED:
        began = timezone.now()
        revisions.propose(memory, changes, actor=actor)
        item.undo["proposals"] = _proposed_since(began, memory)
    elif outcome == Outcome.CHANGED:
        _revise(item, memory, revisions.draft_revision(memory, changes, actor=actor), actor)


def _revise(item: Item, memory: Memory, revision: Revision, actor: Actor) -> None:
    others = Memory.objects.filter(domain_id=memory.domain_id, status=memory.status).exclude(pk=memory.pk)
    twin = others.filter(fingerprint=revision.make_fingerprint()).first()
    copy = sources.find_copies(item.job, [item]).get(item.pk)
    if twin := twin or (others.filter(pk=copy.pk).first() if copy else None):
        # Two files said the same, and both were edited alike.
        revisions.replace(memory, twin, actor=actor)
        item.outcome, item.undo["twin"] = Outcome.SUPERSEDED, str(twin.pk)
        item.undo["is_copy"] = twin.title != item.lesson["title"]
        return
    # Under a new heading it is still the same lesson, and keeps its trust.
    is_same = (revision.body, revision.why) == (memory.body, memory.why)
    revisions.make_current(memory, revision, same_lesson=is_same)
    Event.record(Event.Action.CORRECTED, memory, actor=actor)


def _record(items: list[Item]) -> None:
    """Notes in each origin what the file says now."""
    origins, endings = [], []
    for item in items:
        job, lesson = item.job, item.lesson
        origin = item.origin = item.origin or Origin(shelf=job.shelf, domain_id=job.domain_id)
        origin.path, origin.key, origin.digest = item.file.path, item.key, item.digest
        was_copy = str(origin.memory_id) == str(item.memory_id) and marks.COPY in origin.marks
        origin.gist, origin.marks, origin.is_gone = item.gist, marks.marks_of(lesson), False
        origin.marks[marks.EACH_PATH] = " ".join(map(marks.mark, lesson["paths"]))
        if was_copy or item.undo.get("is_copy"):
            origin.marks[marks.COPY] = "yes"
        origin.memory_id = item.undo.get("twin") or item.memory_id or origin.memory_id
        origins.append(origin)
        successor = (item.payload or {})["successor"]
        if successor is not None and item.outcome != Outcome.LEFT:
            ending = {"task": Item.Task.END, "payload": {"successor": successor}, "origin": origin}
            endings.append(Item(job=job, file=item.file, place=item.place, memory=item.memory, **ending))
    fields = [name.removesuffix("_id") for name in REMEMBERED]
    Origin.objects.bulk_create(origins, update_conflicts=True, unique_fields=["id"], update_fields=fields)
    Item.objects.bulk_create(endings)

"""What an import may do to a memory. A preview asks, and so does the import, of the memory as it then is."""

from typing import Any

from django.db.models import Exists, Max, OuterRef, Q

from memories.actions import lifecycle, rights
from memories.models import Event, Kind, Memory, Status
from memories.transfer import marks
from memories.transfer.models import Item, Origin, Outcome
from workspaces import scope

Verdict = tuple[str, str]
CORRECTED = "Someone has corrected it here."
GUARDED = "It is pinned or verified."
MORE_PATHS = "Another file says the same, for other paths."
ERASED = "It was erased or moved away here."


def attach_memories(items: list[Item]) -> None:
    """One that was erased, or has moved out of the actor's sight, stays None."""
    memories = Memory.objects.in_bulk([item.origin.memory_id for item in items if item.origin])
    for item in items:
        if item.origin:
            item.memory = memories.get(item.origin.memory_id)


def of_note(item: Item) -> Verdict:
    origin, memory = item.origin, item.memory
    if origin is None:
        return _of_known(item, memory) if memory else _new(item)
    if memory is None:
        return (Outcome.LEFT, ERASED) if origin.gist == item.gist else _new(item)
    if not memory.is_live:
        if not was_ended_by_import(memory):
            return Outcome.LEFT, f"Someone has {memory.status} it here."
        may_revive = lifecycle.may_revive(memory, scope.current()) and not rights.is_held(
            memory.domain, scope.current()
        )
        return (Outcome.REVIVED, "") if may_revive else _new(item)
    if not changes(item):
        return Outcome.UNCHANGED, ""
    if not memory.source or _is_shared(item):
        return _new(item)
    if reason := _guard(item, origin, memory):
        return Outcome.PROPOSED, reason
    return Outcome.CHANGED, ""


def why_kept_out(origin: Origin) -> str:
    """What a person took out of use does not come back under another file's name."""
    memory = Memory.objects.filter(pk=origin.memory_id).first() if origin.memory_id else None
    if memory is None:
        return ERASED
    return "" if was_ended_by_import(memory) else f"Someone has {memory.status} it here."


def of_removal(item: Item) -> Verdict:
    origin, memory, actor = item.origin, item.memory, scope.current()
    if not (origin and memory and memory.is_live and memory.source) or _is_shared(item):
        return Outcome.UNCHANGED, ""
    if memory.is_protected:
        return Outcome.FLAGGED, GUARDED
    if _differs(origin, memory, marks.TEXT_FIELDS):
        return Outcome.FLAGGED, CORRECTED
    if not rights.may_change(memory, actor):
        return Outcome.FLAGGED, "It is another's, and retiring it takes a curator."
    if rights.is_held(memory.domain, scope.current()) and memory.status == Status.ACTIVE:
        return Outcome.FLAGGED, "Its domain holds what keys write."
    return Outcome.RETIRED, ""


def changes(item: Item) -> dict[str, Any]:
    """The fields that have changed in the file, and that the memory does not have so already."""
    assert item.origin
    assert item.memory
    lesson = item.lesson
    here = marks.marks_of(item.memory.content)
    return {
        name: lesson[name]
        for name, mark in marks.marks_of(lesson).items()
        if mark not in (item.origin.marks[name], here[name])
    }


def _of_known(item: Item, memory: Memory) -> Verdict:
    """Another file has said it already. `shared_paths` makes the change."""
    ours, theirs = set(item.lesson["paths"]), set(memory.paths)
    is_everywhere = memory.kind == Kind.CONVENTION and not (ours and theirs)
    is_wider = theirs if is_everywhere else ours - theirs
    if not (memory.source and is_wider):
        return Outcome.UNCHANGED, ""
    return Outcome.PROPOSED if needs_approval(memory) else Outcome.CHANGED, MORE_PATHS


def needs_approval(memory: Memory) -> bool:
    is_held = rights.is_held(memory.domain, scope.current()) and memory.status == Status.ACTIVE
    return memory.is_protected or is_held


def _new(item: Item) -> Verdict:
    is_held = rights.is_held(scope.current().domain(item.lesson["domain"]), scope.current())
    return Outcome.HELD if is_held else Outcome.ADDED, ""


def _guard(item: Item, origin: Origin, memory: Memory) -> str:
    """Otherwise any member may give it a new text, as learning under a topic does."""
    if memory.is_protected:
        return GUARDED
    if _differs(origin, memory, [*marks.TEXT_FIELDS, *changes(item)], item.lesson):
        return CORRECTED
    if rights.is_held(memory.domain, scope.current()) and memory.status == Status.ACTIVE:
        return "Its domain holds what keys write."
    return ""


def _differs(origin: Origin, memory: Memory, fields: Any, lesson: dict[str, Any] | None = None) -> bool:
    """Whether it has something in these fields that the file neither had nor has."""
    here, there = marks.marks_of(memory.content), marks.marks_of(lesson) if lesson else origin.marks
    own = (name for name in fields if name != "title" or marks.COPY not in origin.marks)
    return any(here[name] not in (origin.marks[name], there[name]) for name in own)


def _is_shared(item: Item) -> bool:
    """Another section says the same, and neither goes nor changes as this one does."""
    follows = Q(task=Item.Task.REMOVE)
    if item.task == Item.Task.NOTE and item.origin and item.gist != item.origin.gist:
        follows |= Q(task=Item.Task.NOTE, gist=item.gist)
    leaving = Item.objects.filter(follows, job=item.job_id, origin=OuterRef("pk"))
    others = Origin.objects.filter(memory=item.memory, is_gone=False).exclude(
        pk__in=[item.origin.pk] if item.origin else []
    )
    return others.filter(~Exists(leaving)).exists()


def was_ended_by_import(memory: Memory) -> bool:
    """Through any of the files that said it, and with no person having ended it since."""
    endings = [Event.Action.RETIRED, Event.Action.SUPERSEDED, Event.Action.MERGED, Event.Action.WITHDRAWN]
    ended_at = Origin.objects.filter(memory=memory).aggregate(last=Max("ended_at"))["last"]
    if ended_at is None:
        return False
    return not memory.events.filter(action__in=endings, created_at__gt=ended_at).exists()

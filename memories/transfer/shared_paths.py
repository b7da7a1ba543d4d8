"""A text that several files say is one memory, which has the paths of them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from memories.actions import revisions
from memories.intake.drafts import MOST_PATHS
from memories.models import Event, Kind, Memory
from memories.models.memory import LIVE
from memories.transfer import judging, marks
from memories.transfer.models import Item
from workspaces.actors import Actor


@contextmanager
def following(items: list[Item], actor: Actor) -> Iterator[None]:
    """Around applying or undoing the items. A path that a person has added stays."""
    notes = [item for item in items if item.task == Item.Task.NOTE and item.payload]
    given = {path for item in notes for path in item.lesson["paths"]}
    before = {one.pk: (_said(one, given), one.paths) for one in _shared(_memories_of(items))}
    yield
    ids = {*before, *_shared(_memories_of(items)).values_list("pk", flat=True)}
    for memory in Memory.objects.filter(pk__in=ids, status__in=LIVE):
        said = _said(memory, given)
        # One that had a single source until now has its paths from that.
        earlier, had = before.get(memory.pk, ([] if said else memory.paths, None))
        if (earlier, had) != (said, memory.paths):
            kept = [path for path in memory.paths if path in said or path not in earlier]
            _set_paths(memory, list(dict.fromkeys(kept + said))[:MOST_PATHS], actor)


def _memories_of(items: list[Item]) -> set[UUID | str]:
    earlier = (before["memory_id"] for item in items if (before := item.undo.get("origin")))
    return set(filter(None, [*earlier, *(item.memory_id for item in items)]))


def _shared(ids: set[UUID | str]) -> QuerySet[Memory]:
    imported = Memory.objects.filter(pk__in=ids, status__in=LIVE).exclude(source="")
    return imported.alias(files=Count("origins", filter=Q(origins__is_gone=False))).filter(files__gt=1)


def _said(memory: Memory, given: set[str]) -> list[str]:
    """An origin holds only hashes, so the paths themselves come from the upload or the memory's history."""
    known = given.union(*memory.revisions.values_list("paths", flat=True))
    by_mark = {marks.mark(path): path for path in known}
    lists = [
        [by_mark.get(mark) for mark in one.get(marks.EACH_PATH, "unknown").split()]
        for one in memory.origins.filter(is_gone=False).order_by("path").values_list("marks", flat=True)
    ]
    if memory.kind == Kind.CONVENTION and [] in lists:
        # A rule without paths holds everywhere.
        return []
    paths = [path for one in lists for path in one]
    return list(dict.fromkeys(filter(None, paths + memory.paths if None in paths else paths)))


def _set_paths(memory: Memory, paths: list[str], actor: Actor) -> None:
    if paths == memory.paths:
        return
    if judging.needs_approval(memory):
        revisions.propose(memory, {"paths": paths}, actor=actor)
        return
    as_left = marks.mark(memory.content)
    revisions.make_current(memory, revisions.draft_revision(memory, {"paths": paths}, actor=actor))
    Event.record(Event.Action.REVISED, memory, actor=actor)
    # Undoing must not take this for a person's work.
    for item in Item.objects.filter(memory=memory, undo__left_as=as_left):
        item.undo["left_as"] = marks.mark(memory.content)
        item.save(update_fields=["undo"])

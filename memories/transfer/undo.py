"""Takes an import back, last thing first.

A memory that someone has worked on since is left as it is. What another import says too passes to that one,
and goes when that is undone.
"""

from collections import Counter
from itertools import takewhile
from operator import attrgetter
from uuid import UUID

from django.db.models import Exists, Min, OuterRef, QuerySet
from django.utils import timezone

from memories.actions import access, lifecycle, revisions
from memories.models import Event, Memory, Revision, Status, signature
from memories.review import concerns, trust
from memories.review.models import Concern, Reason
from memories.transfer import apply, export_lines, match, restore, sources
from memories.transfer.models import EFFECTS, File, Import, Item, Origin, Outcome
from workspaces.errors import Conflict, Refusal, RetryLater
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

BATCH = 25
NEW = (Outcome.ADDED, Outcome.HELD)
IN_FORCE = (Import.State.IMPORTING, Import.State.DONE, Import.State.FAILED)


def undo_some(job: Import, *, actor: Actor) -> bool:
    """Returns False once nothing is left."""
    latest = list(job.items.filter(is_done=True).order_by("-place")[: apply.NEW_AT_ONCE])
    erased = _erase_untouched(latest, job, actor)
    items = [item for item in latest if item.pk not in erased][:BATCH]
    with apply.merging_paths(items, actor):
        for item in items:
            item.job = job
            try:
                with scope.writing(), lifecycle.checking_limit():
                    _undo(item, actor)
            except RetryLater:
                raise
            except Refusal:
                job.not_undone += 1
            job.items.filter(pk=item.pk).delete()
    sources.update_named_source(apply.memories_of(items))
    job.steps_done += len(erased) + len(items)
    return bool(latest)


def _erase_untouched(items: list[Item], job: Import, actor: Actor) -> set[UUID]:
    """The usual case in a few statements: new memories that nothing has touched. Returns their items."""
    mentions = Counter(pk for item in items for pk in (item.memory_id, item.origin_id))
    added = {
        item.memory_id: item
        for item in items
        if (item.task, item.undo.get("origin", True)) == (Item.Task.NOTE, None)
        and item.outcome in NEW
        and mentions[item.memory_id] == mentions[item.origin_id] == 1
        and "since" not in item.undo
    }
    read_again = File.objects.filter(
        job__in=job.siblings, job__state__in=IN_FORCE, job__started_at__gt=job.started_at
    )
    origins = Origin.objects.filter(memory__in=added).values_list("memory", "pk", "path")
    paths = set(read_again.values_list("path", flat=True))
    shared = {memory for memory, pk, path in origins if pk != added[memory].origin_id or path in paths}
    proposals = Revision.objects.filter(memory=OuterRef("pk"), state=Revision.State.PROPOSED)
    unremarked = Memory.objects.filter(
        ~Exists(proposals),
        pk__in={memory for memory, _, _ in origins} - shared,
        **dict.fromkeys(["reactions", "comments", "predecessors", "ticket_links"]),
    )
    memories = [one for one in unremarked if _is_as_left(added[one.pk], one) and access.may_erase(one, actor)]
    done = [added[one.pk] for one in memories]
    if done:
        Item.objects.filter(pk__in=[item.pk for item in done]).delete()
        Origin.objects.filter(pk__in=[item.origin_id for item in done]).delete()
        _erase(memories, actor)
    return {item.pk for item in done}


def _undo(item: Item, actor: Actor) -> None:
    memory = Memory.objects.filter(pk=item.memory_id).first() if item.memory_id else None
    origin = Origin.objects.filter(pk=item.origin_id).first() if item.origin_id else None
    has_effect = item.outcome in EFFECTS
    later = _read_again(item, origin) if origin else _restored_again(item) if has_effect else None
    if later and _still_stands(item, origin, later):
        _hand_over(item, later)
        return
    other = _other_source(item, memory) if memory and item.outcome in NEW else None
    if item.outcome == Outcome.TICKET:
        export_lines.undo_ticket(item, actor)
    elif memory and has_effect and not other and "only_paths" not in item.undo:
        _take_back(item, memory, actor)
    if memory and item.undo.get("source"):
        Memory.objects.filter(pk=memory.pk).update(source=item.undo["source"])
    # A later import may have made another memory of the section.
    if origin and "origin" in item.undo and (not later or origin.is_gone):
        _reset(Origin.objects.filter(pk=origin.pk), item.undo["origin"])
    if other:
        item.origin = None
        _hand_over(item, _read_last(other, item.job))


def _take_back(item: Item, memory: Memory, actor: Actor) -> None:
    if item.outcome in NEW and memory.ticket_links.exists():
        raise Conflict("A ticket has linked it since.")
    if item.task == Item.Task.RESTORE:
        restore.require_untouched(item, memory)
        _erase([memory], actor)
        place = {"short_id": memory.short_id, "domain_id": memory.domain_id}
        Event.objects.create(action=Event.Action.UNDONE, **place, **signature(actor))
    elif item.outcome in NEW:
        _take_away(item, memory, actor)
    else:
        _put_back(item, memory, actor)


def _later_files(item: Item) -> QuerySet[File]:
    """Of the imports since. One that changed nothing itself is a repeat."""
    changed = Item.objects.filter(job=OuterRef("job"), outcome__in=EFFECTS, is_done=True, place__gte=0)
    since = item.undo.get("since", item.job.started_at)
    files = File.objects.filter(job__state__in=IN_FORCE, job__started_at__gt=since).exclude(job=item.job)
    return files.annotate(is_repeat=~Exists(changed)).defer("data").order_by("job__started_at")


def _heir(item: Item, files: QuerySet[File]) -> File | None:
    """The last of the repeats stands for all before it, so that no one has to undo each run of a CI job."""
    repeats = list(takewhile(attrgetter("is_repeat"), files))
    if not repeats:
        return files.first()
    item.undo["since"] = str(repeats[-1].job.started_at)
    return repeats[-1]


def _read_again(item: Item, origin: Origin) -> File | None:
    again = _later_files(item).filter(job__in=item.job.siblings, path=origin.path)
    return _heir(item, again.exclude(state=File.State.FAILED))


def _restored_again(item: Item) -> File | None:
    """An export's lines have no origins, and are known by what they became."""
    if item.task == Item.Task.TICKET:
        same = Item.objects.filter(key=item.key, undo__ticket=item.undo["ticket"])
    else:
        same = Item.objects.filter(task=Item.Task.RESTORE, memory=item.memory_id, memory__isnull=False)
    return _heir(item, _later_files(item).filter(pk__in=same.values("file")))


def _still_stands(item: Item, origin: Origin | None, later: File) -> bool:
    """As the later import left it. One after that may have removed it, and may be undone in turn."""
    if origin is None or item.outcome not in NEW or not later.job.items.filter(origin=origin).exists():
        return True
    return not origin.is_gone and origin.memory_id == item.memory_id


def _other_source(item: Item, memory: Memory) -> Origin | None:
    return next((one for one in memory.origins.filter(is_gone=False) if one.pk != item.origin_id), None)


def _read_last(origin: Origin, undone: Import) -> File | None:
    made = Item.objects.filter(origin=origin, is_done=True, job__state__in=IN_FORCE).exclude(job=undone)
    return File.objects.filter(pk__in=made.values("file")).defer("data").order_by("job__started_at").last()


def _hand_over(item: Item, file: File | None) -> None:
    """It comes before all of the other import's own doings, and so is undone after them."""
    item.job.still_imported += item.outcome in EFFECTS
    if file is None:
        return
    heir, started_at = file.job, item.job.started_at
    if item.outcome in EFFECTS:
        heir.counts = dict(Counter(heir.counts) + Counter([item.outcome]))
        heir.save(update_fields=["counts"])
    place = min(heir.items.aggregate(first=Min("place"))["first"] or 0, 0) - 1
    undo = {"since": started_at and started_at.isoformat()} | item.undo
    Item.objects.filter(pk=item.pk).update(job=heir, file=file, place=place, origin=item.origin, undo=undo)


def _erase(memories: list[Memory], actor: Actor) -> None:
    for memory in memories:
        access.require(access.may_erase(memory, actor), memory, actor)
    # A preview that holds the same text has it from its own upload, and keeps it.
    Item.objects.filter(memory__in=memories, is_done=False).update(memory=None)
    lifecycle.erase_all(memories, actor=actor)


def _reset(origin: QuerySet[Origin], before: dict[str, object] | None) -> None:
    if before is None:
        origin.delete()
        return
    is_there = Memory._base_manager.filter(pk=before["memory_id"]).exists()  # type: ignore[misc]
    origin.update(**before if is_there else before | {"memory_id": None})


def _take_away(item: Item, memory: Memory, actor: Actor) -> None:
    _require_as_left(item, memory)
    proposals = memory.revisions.filter(state=Revision.State.PROPOSED)
    if not any(rows.exists() for rows in (memory.reactions, memory.comments, proposals, memory.predecessors)):
        # A section that has left another file since must not pass for one that a person erased.
        Origin.objects.filter(memory=memory, is_gone=True).delete()
        _erase([memory], actor)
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
    if "twin" not in item.undo and not match.was_ended_by_import(memory):
        raise Conflict("Someone has retired it since.")
    if last and last.author_id != item.job.author_id:
        access.require(lifecycle.may_revive(memory, actor), memory, actor)
    # One that was never approved must not be served by way of an undo.
    was_held = memory.concerns.filter(reason=Reason.PENDING).exists()
    if was_held and not memory.events.filter(action=Event.Action.APPROVED):
        raise Conflict("It awaited approval.")
    memory.status, memory.successor = Status.ACTIVE, None
    revisions.save_for_another_look(memory)
    concerns.reopen_flags(memory)
    Event.record(Event.Action.REVIVED, memory, actor=actor)


def _revert(item: Item, memory: Memory, actor: Actor) -> None:
    _require_as_left(item, memory)
    if memory.status != item.undo["status"]:
        # Otherwise a text that nobody approved could take the place of the one that a curator did.
        raise Conflict("It has been approved or retired since.")
    earlier = memory.revisions.filter(number=item.undo["version"]).first()
    if earlier and earlier.content != memory.content:
        is_same = (earlier.body, earlier.why) == (memory.body, memory.why)
        revision = revisions.draft_revision(memory, earlier.content, actor=actor)
        revisions.make_current(memory, revision, same_meaning=is_same)
        Event.record(Event.Action.UNDONE, memory, actor=actor)
    if item.outcome == Outcome.REVIVED and memory.is_live:
        lifecycle.retire(memory, actor=actor)
        item.undo["origin"]["ended_at"] = timezone.now()


def _require_as_left(item: Item, memory: Memory) -> None:
    if not _is_as_left(item, memory):
        raise Conflict("Someone has worked on it since.")


def _is_as_left(item: Item, memory: Memory) -> bool:
    texts = memory.content, memory.written_content
    return not memory.is_protected and item.undo["left_as"] in map(sources.mark, texts)

"""Does what an import's items say, through the same actions as any other writing."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any
from uuid import UUID

from django.db.models import Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from memories.actions import bulk, learn, lifecycle, react, revisions
from memories.models import CONTENT_FIELDS, LIVE, Event, Kind, Memory, Revision, Status, Verdict
from memories.search import sql
from memories.transfer import export_lines, match, restore, rows, sources
from memories.transfer.models import BUSY, SILENT, File, Import, Item, Origin, Outcome
from memories.validation.drafts import MOST_PATHS, Draft
from workspaces.errors import Conflict, Invalid, Missing
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

OUTCOMES = {
    learn.Outcome.STORED: Outcome.ADDED,
    learn.Outcome.PENDING: Outcome.HELD,
    learn.Outcome.KNOWN: Outcome.UNCHANGED,
    learn.Outcome.REVISED: Outcome.CHANGED,
    learn.Outcome.PROPOSED: Outcome.PROPOSED,
}
ORIGIN_STATE = ("path", "memory_id", "key", "digest", "gist", "marks", "is_gone", "ended_at")

# Others' changes to the workspace wait for a step, so it is kept short.
NEW_AT_ONCE = bulk.MOST_AT_ONCE
OTHERS_AT_ONCE = 25
OPEN = (*BUSY, Import.State.PREVIEW)
Task = Item.Task
WITH_SEVERAL_SOURCES = f"""
    SELECT memory_id FROM {Origin._meta.db_table} WHERE memory_id = ANY(%s::uuid[]) AND NOT is_gone
    GROUP BY memory_id HAVING count(*) > 1
"""


@contextmanager
def merging_paths(items: list[Item], actor: Actor) -> Iterator[None]:
    """Around applying or undoing the items. A path that a person has added stays."""
    notes = [item for item in items if item.task == Task.NOTE and item.payload]
    given = {path for item in notes for path in item.wording["paths"]}
    before = {one.pk: (_source_paths(one, given), one.paths) for one in _shared(memories_of(items))}
    yield
    ids = {*before, *_shared(memories_of(items)).values_list("pk", flat=True)}
    for memory in Memory.objects.filter(pk__in=ids, status__in=LIVE):
        said = _source_paths(memory, given)
        # One that had a single source until now has its paths from that.
        earlier, had = before.get(memory.pk, ([] if said else memory.paths, None))
        if (earlier, had) != (said, memory.paths):
            kept = [path for path in memory.paths if path in said or path not in earlier]
            _set_paths(memory, list(dict.fromkeys(kept + said))[:MOST_PATHS], actor)


def memories_of(items: list[Item]) -> set[UUID | str]:
    """Those that the items' sections are now, and those that they were before."""
    return set(filter(None, [*_earlier_memories(items), *(item.memory_id for item in items)]))


def _earlier_memories(items: list[Item]) -> list[str]:
    return [before["memory_id"] for item in items if (before := item.undo.get("origin"))]


def _shared(ids: set[UUID | str]) -> QuerySet[Memory]:
    several = [pk for (pk,) in sql.rows(WITH_SEVERAL_SOURCES, [sql.array(ids)])] if ids else []
    return Memory.objects.filter(pk__in=several, status__in=LIVE).exclude(source="")


def _source_paths(memory: Memory, given: set[str]) -> list[str]:
    """An origin holds only hashes, so the paths themselves come from the upload or the memory's history."""
    known = given.union(*memory.revisions.values_list("paths", flat=True))
    by_mark = {sources.mark(path): path for path in known}
    lists = [
        [by_mark.get(mark) for mark in one.get(sources.EACH_PATH, "unknown").split()]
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
    if match.needs_approval(memory):
        revisions.propose(memory, {"paths": paths}, actor=actor)
        return
    as_left = sources.mark(memory.content)
    revisions.make_current(memory, revisions.draft_revision(memory, {"paths": paths}, actor=actor))
    Event.record(Event.Action.REVISED, memory, actor=actor)
    # Undoing must not take this for a person's work.
    for item in Item.objects.filter(memory=memory, undo__left_as=as_left):
        item.undo["left_as"] = sources.mark(memory.content)
        item.save(update_fields=["undo"])


def add(items: list[Item], actor: Actor) -> None:
    """A copy waits for its original to be stored, and then becomes one more source of that."""
    repeats = {item.pk for item in sources.repeats(items)}
    for turn in ([one for one in items if (one.pk in repeats) == is_repeat] for is_repeat in (False, True)):
        if turn:
            _add(turn, actor)


def _add(items: list[Item], actor: Actor) -> None:
    began, copies = timezone.now(), sources.find_copies(items[0].job, items)
    results = iter(
        bulk.learn_drafts([_draft(item.wording) for item in items if item.pk not in copies], actor=actor)
    )
    for item in items:
        copy = copies.get(item.pk)
        learned = learn.Learned(copy, learn.Outcome.KNOWN) if copy else next(results)
        foreseen = item.outcome, item.reason
        item.memory, item.outcome, item.reason = learned.memory, OUTCOMES[learned.outcome], ""
        item.undo = {"origin": _origin_state(item.origin), **_as_left(learned.memory)}
        item.undo["is_copy"] = learned.memory.title != item.wording["title"] and copy is not None
        if item.outcome != Outcome.UNCHANGED and item.wording["topic"]:
            _note_holder(item, learned.memory, began)
        elif item.outcome == Outcome.UNCHANGED and foreseen[1] == match.MORE_PATHS:
            (item.outcome, item.reason), item.undo["only_paths"] = foreseen, True
    _record(items)


def _draft(fields: dict[str, Any]) -> Draft:
    """It was checked and redacted when its file was read, which is the slowest part of storing it."""
    content = {name: fields[name] for name in CONTENT_FIELDS if fields[name] or name == "why"}
    if "expires_on" in content:
        content["expires_on"] = date.fromisoformat(content["expires_on"])
    source = {name: fields.get(name, "") for name in ("branch", "commit", "evidence_url", "source")}
    return Draft(content, source, fields["domain"], "", [])


def apply_note(item: Item, actor: Actor) -> None:
    """As a new memory, or as a change to the one that its section became before."""
    match.attach_memories([item])
    outcome, item.reason = match.of_note(item) if item.origin else (Outcome.ADDED, "")
    if outcome in (Outcome.ADDED, Outcome.HELD):
        add([item], actor)
        return
    item.outcome, item.undo = outcome, {"origin": _origin_state(item.origin)}
    if (memory := item.memory) and outcome != Outcome.LEFT:
        item.undo |= {"version": memory.version, "source": memory.source}
        if outcome == Outcome.REVIVED:
            lifecycle.revive(memory, actor=actor)
            outcome, _ = match.of_note(item)
        _change(item, memory, outcome, actor)
        item.undo |= _as_left(memory)
    _record([item])


def _origin_state(origin: Origin | None) -> dict[str, Any] | None:
    if origin is None:
        return None
    values = {name: getattr(origin, name) for name in ORIGIN_STATE}
    return values | {name: values[name] and str(values[name]) for name in ("memory_id", "ended_at")}


def _as_left(memory: Memory) -> dict[str, Any]:
    return {"left_as": sources.mark(memory.content), "status": memory.status}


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
        if memory.is_of_a_commit:
            memory.commit, memory.evidence_url = (
                item.wording.get(one, "") for one in ("commit", "evidence_url")
            )
        memory.save(update_fields=["source", "commit", "evidence_url"])
    changes = match.changes(item)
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
        item.undo["is_copy"] = twin.title != item.wording["title"]
        return
    # Under a new heading it is still the same memory, and keeps its trust.
    is_same = (revision.body, revision.why) == (memory.body, memory.why)
    revisions.make_current(memory, revision, same_meaning=is_same)
    Event.record(Event.Action.CORRECTED, memory, actor=actor)


def _record(items: list[Item]) -> None:
    """Notes in each origin what the file says now."""
    origins, endings = [], []
    for item in items:
        job, content = item.job, item.wording
        origin = item.origin = item.origin or Origin(shelf=job.shelf, domain_id=job.domain_id)
        origin.path, origin.key, origin.digest = item.file.path, item.key, item.digest
        was_copy = str(origin.memory_id) == str(item.memory_id) and sources.COPY in origin.marks
        origin.gist, origin.marks, origin.is_gone = item.gist, sources.marks_of(content), False
        origin.marks[sources.EACH_PATH] = " ".join(map(sources.mark, content["paths"]))
        if was_copy or item.undo.get("is_copy"):
            origin.marks[sources.COPY] = "yes"
        origin.memory_id = item.undo.get("twin") or item.memory_id or origin.memory_id
        origins.append(origin)
        successor = item.record["successor"]
        if successor is not None and item.outcome != Outcome.LEFT:
            ending = {"task": Task.END, "payload": {"successor": successor}, "origin": origin}
            endings.append(Item(job=job, file=item.file, place=item.place, memory=item.memory, **ending))
    rows.store(origins, ORIGIN_STATE)
    Item.objects.bulk_create(endings)


def remove(item: Item, actor: Actor) -> None:
    match.attach_memories([item])
    item.outcome, item.reason = match.of_removal(item)
    if item.origin:
        _take_out(item, item.origin, None, f"It is no longer in {item.file.path}.", actor)
        item.origin.is_gone = True
        item.origin.save()


def end(item: Item, actor: Actor) -> None:
    item.outcome, item.reason = match.of_removal(item)
    if item.origin and item.memory:
        successor = _successor(item, item.memory)
        if successor and item.outcome == Outcome.RETIRED:
            item.outcome = Outcome.SUPERSEDED
        _take_out(item, item.origin, successor, f"{item.file.path} says that it no longer holds.", actor)
        item.origin.save()


def _take_out(item: Item, origin: Origin, successor: Memory | None, note: str, actor: Actor) -> None:
    item.undo = {"origin": _origin_state(origin)}
    memory = item.memory
    if memory is None or item.outcome == Outcome.UNCHANGED:
        return
    if item.outcome == Outcome.FLAGGED:
        flag = react.react(memory, {"verdict": Verdict.OUTDATED, "note": note}, actor=actor).reaction
        item.undo["flag"] = str(flag.pk)
        return
    if successor:
        lifecycle.supersede(memory, successor, actor=actor)
    elif memory.is_of_a_commit:
        revisions.take_out(memory)
        Event.record(Event.Action.RETIRED, memory, actor=actor)
    else:
        lifecycle.retire(memory, actor=actor)
    origin.ended_at = timezone.now()


def _successor(item: Item, memory: Memory) -> Memory | None:
    """The first memory of the record that replaces it, or whatever has replaced that in turn."""
    path = item.record["successor"]
    origins = Origin.objects.filter(shelf=item.job.shelf, path=path, key=sources.mark("0"), is_gone=False)
    found = Memory.objects.filter(pk__in=origins.values("memory"), domain_id=memory.domain_id).first()
    while found and found.successor:
        found = found.successor
    is_fit = found and found != memory and found.status == memory.status == Status.ACTIVE
    return found if is_fit else None


ONE_BY_ONE: dict[int, Callable[[Item, Actor], None]] = {
    Task.DOMAIN: export_lines.restore_domain,
    Task.RESTORE: restore.restore_memory,
    Task.NOTE: apply_note,
    Task.LINK: restore.link,
    Task.END: end,
    Task.REMOVE: remove,
    Task.TICKET: export_lines.restore_ticket,
}


def apply_some(job: Import, *, actor: Actor) -> bool:
    """Returns False once nothing is left."""
    items = _next(job)
    with merging_paths(items, actor):
        if not (items and _is_new(items[0]) and _try_together(items, actor)):
            items = items[:OTHERS_AT_ONCE]
            for item in items:
                _apply(item, actor)
        restore.check_quota(items)
        for item in items:
            job.steps_done += 1
            # From here on, its place is the order in which undoing goes back.
            item.is_done, item.payload, item.place = True, None, job.steps_done
        match.save(items)
    sources.update_named_source(_earlier_memories(items))
    _tie_waiting_copies(job, items)
    outcomes = counted(job).filter(pk__in=[item.pk for item in items]).values_list("outcome", flat=True)
    job.counts = dict(Counter(job.counts) + Counter(outcomes))
    return bool(items)


def note_places(job: Import) -> None:
    """Where the files were found this time, which says who may later report them as gone."""
    read = job.files.filter(state=File.State.READ)
    origins = Origin.objects.filter(shelf=job.shelf, path__in=read.values("path"))
    if job.folder:
        origins.exclude(folder=job.folder).update(folder=job.folder)
    tracked = read.filter(is_tracked=True).values("path")
    origins.filter(path__in=tracked, is_tracked=False).update(is_tracked=True)
    sketch = Subquery(read.filter(path=OuterRef("path")).values("sketch")[:1])
    origins.exclude(sketch=sketch).update(sketch=sketch)
    if not (dated := read.exclude(changed_on=None)).exists():
        return
    changed_on = Subquery(dated.filter(path=OuterRef("source")).values("changed_on")[:1])
    theirs = Memory.objects.filter(pk__in=origins.filter(is_gone=False).values("memory"))
    outdated = Q(source_date=None) | ~Q(source_date=changed_on)
    theirs.filter(outdated, source__in=dated.values("path")).update(source_date=changed_on)


def counted(job: Import) -> QuerySet[Item]:
    """The items that a report is about."""
    idle = Q(task__in=[Task.END, Task.REMOVE], outcome=Outcome.UNCHANGED) | Q(outcome__in=[SILENT, ""])
    return job.items.exclude(idle)


def _next(job: Import) -> list[Item]:
    """Items of one task, and among notes either all new or all known."""
    items = rows.load(job.items.filter(is_done=False).order_by("task", "place", "file__path")[:NEW_AT_ONCE])
    return [item for item in items if (item.task, _is_new(item)) == (items[0].task, _is_new(items[0]))]


def _is_new(item: Item) -> bool:
    return item.task == Task.NOTE and item.origin is None


def _try_together(items: list[Item], actor: Actor) -> bool:
    try:
        with scope.writing():
            add(items, actor)
    except Invalid:
        # The origins that were made on the way have been rolled back.
        for item in items:
            item.origin = None
        return False
    return True


def _apply(item: Item, actor: Actor) -> None:
    try:
        with scope.writing():
            ONE_BY_ONE[item.task](item, actor)
    except lifecycle.LimitReached:
        raise
    except (Invalid, Conflict, Missing) as refusal:
        item.refresh_from_db(fields=["memory", "origin", "undo"])
        item.outcome = Outcome.REFUSED
        item.file.refresh_from_db(fields=["problems", "problem_count"])
        cause = str(refusal).removeprefix("memories[0]: ").removesuffix(" Nothing was stored.")
        item.file.complain(item.where or f"Section {item.place}", cause)
        item.file.save(update_fields=["problems", "problem_count"])


def _tie_waiting_copies(job: Import, items: list[Item]) -> None:
    """Another preview may hold the same text, which must go when the memory is erased."""
    if (
        not Import._base_manager.filter(workspace_id=job.workspace_id, state__in=OPEN)
        .exclude(pk=job.pk)
        .exists()
    ):
        return
    fingerprints = [item.fingerprint for item in items if item.fingerprint and item.memory_id]
    done = job.items.filter(is_done=True, fingerprint=OuterRef("fingerprint"), memory__isnull=False)
    copies = Item.objects.filter(fingerprint__in=fingerprints, is_done=False, memory=None).exclude(job=job)
    copies.update(memory=Subquery(done.values("memory")[:1]))

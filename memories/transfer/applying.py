"""Does what an import's items say, through the same actions as any other writer."""

from collections import Counter
from collections.abc import Callable, Iterator

from django.db.models import OuterRef, Q, QuerySet, Subquery

from memories.actions import quota
from memories.transfer import endings, matching, notes, restoring, shared_paths, sources, tickets
from memories.transfer.models import SILENT, File, Import, Item, Origin, Outcome
from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Clash, Invalid, Missing

# Others' changes to the workspace wait for a step, so it is kept short.
NEW_AT_ONCE = 200
OTHERS_AT_ONCE = 25
Task = Item.Task
ONE_BY_ONE: dict[int, Callable[[Item, Actor], None]] = {
    Task.DOMAIN: restoring.restore_domain,
    Task.RESTORE: restoring.restore_memory,
    Task.NOTE: notes.apply,
    Task.LINK: restoring.link,
    Task.END: endings.end,
    Task.REMOVE: endings.remove,
    Task.TICKET: tickets.restore,
}


def apply_some(job: Import, *, actor: Actor) -> bool:
    """Returns False once nothing is left."""
    items = _next(job)
    with shared_paths.following(items, actor):
        if not (items and _is_new(items[0]) and _try_together(items, actor)):
            items = items[:OTHERS_AT_ONCE]
            for item in items:
                _apply(item, actor)
        restoring.check_quota(items)
        for item in items:
            job.steps_done += 1
            # From here on, its place is the order in which undoing goes back.
            item.is_done, item.payload, item.place = True, None, job.steps_done
        matching.save(items)
    sources.update_named_source(_left_behind(items))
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


def counted(job: Import) -> QuerySet[Item]:
    """The items that a report is about."""
    idle = Q(task__in=[Task.END, Task.REMOVE], outcome=Outcome.UNCHANGED) | Q(outcome__in=[SILENT, ""])
    return job.items.exclude(idle)


def _left_behind(items: list[Item]) -> Iterator[str]:
    """The memories that these items' sections were before."""
    return (before["memory_id"] for item in items if (before := item.undo.get("origin")))


def _next(job: Import) -> list[Item]:
    """Items of one task, and among notes either all new or all known."""
    waiting = job.items.filter(is_done=False).select_related("file", "origin").defer("file__data")
    items = list(waiting.order_by("task", "place", "file__path")[:NEW_AT_ONCE])
    for item in items:
        item.job = job
    return [item for item in items if (item.task, _is_new(item)) == (items[0].task, _is_new(items[0]))]


def _is_new(item: Item) -> bool:
    return item.task == Task.NOTE and item.origin is None


def _try_together(items: list[Item], actor: Actor) -> bool:
    try:
        with scope.writing():
            notes.add(items, actor)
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
    except quota.Full:
        raise
    except (Invalid, Clash, Missing) as refusal:
        item.refresh_from_db(fields=["memory", "origin", "undo"])
        item.outcome = Outcome.REFUSED
        item.file.refresh_from_db(fields=["problems", "problem_count"])
        cause = str(refusal).removeprefix("memories[0]: ").removesuffix(" Nothing was stored.")
        item.file.complain(item.where or f"Section {item.place}", cause)
        item.file.save(update_fields=["problems", "problem_count"])


def _tie_waiting_copies(job: Import, items: list[Item]) -> None:
    """Another preview may hold the same text, which must go when the memory is erased."""
    fingerprints = [item.fingerprint for item in items if item.fingerprint and item.memory_id]
    done = job.items.filter(is_done=True, fingerprint=OuterRef("fingerprint"), memory__isnull=False)
    copies = Item.objects.filter(fingerprint__in=fingerprints, is_done=False, memory=None).exclude(job=job)
    copies.update(memory=Subquery(done.values("memory")[:1]))

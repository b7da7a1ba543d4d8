"""What a model has before it already, so that it is told nothing twice."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from memories.models import Event, Hit, Memory
from memories.models.usage import ASKED
from memories.teamwork.hooks.events import HookEvent
from memories.teamwork.models import Announcement, Context, Run
from workspaces import gate, scope

WRITING = (Event.Action.LEARNED, Event.Action.REVISED)
# A call has left its trace by then.
CALL_TAKES = timedelta(seconds=10)


@contextmanager
def holding(run: Run, agent: str) -> Iterator[Context]:
    """Events of one context take turns, so that two at once cannot both tell it the same."""
    stored, new = run.contexts.filter(agent=agent), Context(run_id=run.pk, agent=agent, since=run.started_at)
    with ExitStack() as stack:
        if run._state.adding or not _may_write(stack):
            # While the workspace is being moved, what it is told goes unrecorded.
            yield stored.first() or new
            return
        if (context := stored.select_for_update().first()) is None:
            Context.objects.bulk_create([new], ignore_conflicts=True)
            context = stored.select_for_update().get()
        yield context
        context.save()


def _may_write(stack: ExitStack) -> bool:
    try:
        stack.enter_context(scope.writing())
    except gate.Closed:
        return False
    return True


def empty(context: Context) -> None:
    context.since, context.told, context.warned = timezone.now(), [], []


def already_has(context: Context, event: HookEvent, repo: str) -> Callable[[Memory], bool]:
    known = {*context.told, *_from_own_calls(context)}
    folders = tuple(path for path in event.loaded if path.endswith("/"))
    known.update(_in_files(event.loaded, folders, repo))

    def has(memory: Memory) -> bool:
        is_loaded = memory.source in event.loaded or memory.source.startswith(folders)
        return memory.pk in known or (is_loaded and memory.repo in ("", repo))

    return has


def _in_files(paths: Collection[str], folders: tuple[str, ...], repo: str) -> Iterable[UUID]:
    """The imported memories whose text these files have, whichever copy each was first read from."""
    if not paths:
        return []
    is_loaded = Q(origins__path__in=paths)
    for folder in folders:
        is_loaded |= Q(origins__path__startswith=folder)
    here = Memory.objects.filter(repo__in=["", repo])
    texts = here.filter(is_loaded, origins__is_gone=False).values("origins__gist")
    return here.filter(origins__gist__in=texts, origins__is_gone=False).values_list("pk", flat=True)


def note_told(run: Run, memories: list[Memory]) -> None:
    """For a brief that an agent asked for itself, whose record is like that of a hook's."""
    latest = run.announcements.filter(tied_at__gt=timezone.now() - CALL_TAKES).order_by("tied_at").last()
    with holding(run, latest.agent if latest else "") as context:
        context.told = list({*context.told, *(memory.pk for memory in memories)})


def _from_own_calls(context: Context) -> list[UUID]:
    """Read from the records that those calls leave anyway, which spares each of them a write."""
    hits = Hit.objects.filter(search__run_id=context.run_id, search__occasion__in=ASKED)
    lessons = Event.objects.filter(run_id=context.run_id, action__in=WRITING).order_by()
    return list(_in_context(hits, context).union(_in_context(lessons, context)))


def _in_context(rows: QuerySet[Any], context: Context) -> QuerySet[Any, UUID]:
    """A row is taken to be from the agent whose call was tied last before it."""
    moment = OuterRef("created_at")
    calls = Announcement.objects.filter(
        run=context.run_id, tied_at__lte=moment, tied_at__gt=moment - CALL_TAKES
    )
    caller = Subquery(calls.order_by("-tied_at").values("agent")[:1])
    recent = rows.filter(created_at__gte=context.since)
    by_agent = recent.alias(caller=Coalesce(caller, Value(""), output_field=TextField()))
    return by_agent.filter(caller=context.agent).values_list("memory_id", flat=True)

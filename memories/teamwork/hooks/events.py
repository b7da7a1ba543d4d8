"""One event of an agent's hooks, and what its model has been told already."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.db.models import OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from memories.models import ASKED, Event, Hit, Memory
from memories.teamwork.arguments import read_flag
from memories.teamwork.models import Announcement, Context, Run
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Invalid
from workspaces.tenancy import gate, scope

# Each with the name that it gives over MCP, so that a client's hooks and tools are counted together.
CLIENTS = {
    "claude": "claude-code",
    "codex": "codex-mcp-client",
    "gemini": "gemini-cli-mcp-client",
    "cursor": "cursor-vscode",
    "vscode": "Visual Studio Code",
}
USAGE = ("turns", "input_tokens", "cached_tokens", "output_tokens")
MOST_USAGE = 10**15
MOST_PATHS = 1_000
PATH_LIMIT = 1_000

WRITING = (Event.Action.LEARNED, Event.Action.REVISED)
# A call has left its trace by then.
CALL_TAKES = timedelta(seconds=10)


class EventKind(StrEnum):
    START = "start"
    SUBAGENT = "subagent"
    PROMPT = "prompt"
    FAILURE = "failure"
    EDIT = "edit"
    TOOL = "tool"
    COMPACT = "compact"
    STOP = "stop"
    END = "end"


@dataclass(frozen=True)
class HookEvent:
    client: str
    session: str
    kind: EventKind
    id: str
    agent: str
    repo: str
    branch: str
    commit: str
    model: str
    text: str
    paths: list[str]
    loaded: list[str]
    tool: str
    arguments: Any
    usage: dict[str, int]
    is_fresh: bool
    is_continued: bool
    is_silent: bool
    is_nested: bool
    wants_brief: bool
    is_shell_tied: bool

    @property
    def empties_context(self) -> bool:
        return self.kind == EventKind.COMPACT or (self.kind == EventKind.START and self.is_fresh)


def read_event(body: Any) -> HookEvent:
    reader = Reader(body)
    kind = EventKind(reader.choice("event", list(EventKind), required=True))
    return HookEvent(
        client=CLIENTS[reader.choice("client", list(CLIENTS), required=True)],
        session=_opaque(body, "session", required=True),
        kind=kind,
        id=_opaque(body, "event_id"),
        agent=reader.line("agent", NAME_LIMIT),
        repo=reader.repo(),
        branch=reader.line("branch", 500),
        commit=reader.line("commit", 64),
        model=reader.line("model", NAME_LIMIT),
        text=reader.text("text"),
        paths=_paths(reader, "paths"),
        loaded=_paths(reader, "loaded"),
        tool=reader.line("tool", NAME_LIMIT, required=kind == EventKind.TOOL),
        arguments=body.get("arguments"),
        usage=_usage(body.get("usage") or {}),
        is_fresh=read_flag(reader, "fresh"),
        is_continued=read_flag(reader, "continued"),
        is_silent=read_flag(reader, "silent"),
        is_nested=read_flag(reader, "nested"),
        wants_brief=read_flag(reader, "with_brief"),
        is_shell_tied=read_flag(reader, "shell_tied"),
    )


def _opaque(body: Any, field: str, *, required: bool = False) -> str:
    """Only its digest is kept. Redacting it, should it look like a secret, would make two ids one."""
    Reader(body).line(field, 500, required=required)
    return str(body.get(field) or "").strip()


def _paths(reader: Reader, field: str) -> list[str]:
    paths = reader.lines(field, MOST_PATHS, PATH_LIMIT)
    return list(dict.fromkeys(path.replace("\\", "/").removeprefix("./") or path for path in paths))


def _usage(usage: Any) -> dict[str, int]:
    if isinstance(usage, dict):
        given = {name: usage[name] for name in USAGE if usage.get(name) is not None}
        if all(type(value) is int and 0 <= value <= MOST_USAGE for value in given.values()):
            return given
    raise Invalid(f"usage must be an object with whole numbers for: {', '.join(USAGE)}.", field="usage")


# What a model has before it already, so that it is told nothing twice.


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
    written = Event.objects.filter(run_id=context.run_id, action__in=WRITING).order_by()
    return list(_in_context(hits, context).union(_in_context(written, context)))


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

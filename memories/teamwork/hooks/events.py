"""One event of an agent's hooks, and what its model has been told already."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any
from uuid import UUID

from django.utils import timezone

from memories.models import ASKED, Event, Memory
from memories.search import sql
from memories.teamwork.arguments import read_flag
from memories.teamwork.models import Context, Run
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Invalid
from workspaces.tenancy import gate, raw_sql, scope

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

# By hand, since most answers to a hook need both. They give ids, which are only compared with readable ones.
# A row is taken to be from the agent whose call was tied last before it.
FROM_OWN_CALLS = """
    SELECT memory_id, is_written FROM (
        SELECT hit.memory_id, hit.created_at, FALSE AS is_written
        FROM memories_search AS search JOIN memories_hit AS hit ON hit.search_id = search.id
        WHERE search.run_id = %(run)s AND search.occasion = ANY(%(asked)s) AND NOT hit.was_weak
        UNION ALL
        SELECT memory_id, created_at, TRUE FROM memories_event
        WHERE run_id = %(run)s AND action = ANY(%(writing)s)
    ) AS own WHERE created_at >= %(since)s AND %(agent)s = coalesce((
        SELECT agent FROM teamwork_announcement
        WHERE run_id = %(run)s AND tied_at <= own.created_at AND tied_at > own.created_at - %(call)s
        ORDER BY tied_at DESC LIMIT 1
    ), '')
"""
# The imported memories whose text these files have, whichever copy each was first read from.
IN_FILES = """
    SELECT copy.memory_id FROM transfer_origin AS origin
    JOIN memories_memory AS memory ON memory.id = origin.memory_id
    JOIN transfer_origin AS copy ON copy.gist = origin.gist AND copy.workspace_id = origin.workspace_id
    WHERE origin.workspace_id = %(workspace)s AND origin.domain_id = ANY(%(domains)s::uuid[])
    AND ({is_loaded}) AND memory.repo IN ('', %(repo)s) AND NOT origin.is_gone AND NOT copy.is_gone
"""


class EventKind(StrEnum):
    START = "start"
    SUBAGENT = "subagent"
    PROMPT = "prompt"
    FAILURE = "failure"
    READ = "read"
    COMMAND = "command"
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
    commands: list[str]
    loaded: list[str]
    tool: str
    arguments: Any
    usage: dict[str, int]
    is_fresh: bool
    is_continued: bool
    is_silent: bool
    is_nested: bool
    wants_brief: bool
    missed_brief: bool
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
        commands=reader.lines("commands", MOST_PATHS, PATH_LIMIT),
        loaded=_paths(reader, "loaded"),
        tool=reader.line("tool", NAME_LIMIT, required=kind == EventKind.TOOL),
        arguments=body.get("arguments"),
        usage=_usage(body.get("usage") or {}),
        is_fresh=read_flag(reader, "fresh"),
        is_continued=read_flag(reader, "continued"),
        is_silent=read_flag(reader, "silent"),
        is_nested=read_flag(reader, "nested"),
        wants_brief=read_flag(reader, "with_brief"),
        missed_brief=read_flag(reader, "missed_brief"),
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
        hurry()
        if (context := stored.select_for_update().first()) is None:
            Context.objects.bulk_create([new], ignore_conflicts=True)
            context = stored.select_for_update().get()
        before = {name: copy(getattr(context, name)) for name in raw_sql.names(Context)}
        yield context
        context.save(
            update_fields=[name for name, value in before.items() if getattr(context, name) != value]
        )


def hurry() -> None:
    """The agent need not wait for the disk: a crash could only lose the last moment's counts."""
    sql.rows("SET LOCAL synchronous_commit = off")


def _may_write(stack: ExitStack) -> bool:
    try:
        stack.enter_context(scope.writing())
    except gate.Closed:
        return False
    return True


def empty(context: Context) -> None:
    context.since, context.spent = timezone.now(), 0
    context.told, context.warned, context.opened = [], [], []


class Known:
    """What a model has before it. Nothing is looked up until there is a memory to ask about."""

    def __init__(self, context: Context, event: HookEvent, repo: str) -> None:
        self.context, self.repo = context, repo
        self.files = [*event.loaded, *event.paths]
        self.folders = tuple(path for path in event.loaded if path.endswith("/"))

    def has(self, memory: Memory) -> bool:
        return memory.pk in self.context.told or memory.pk in self._from_own_calls or self.is_its_own(memory)

    def is_its_own(self, memory: Memory) -> bool:
        """It wrote the memory, or reads the file that has it. So it needs no reminder either."""
        is_loaded = memory.source in self.files or memory.source.startswith(self.folders)
        if memory.repo in ("", self.repo) and (is_loaded or memory.pk in self._in_files):
            return True
        return self._from_own_calls.get(memory.pk, False)

    @cached_property
    def _from_own_calls(self) -> dict[UUID, bool]:
        """Read from the records that those calls leave anyway, which spares each of them a write."""
        values = {"run": self.context.run_id, "agent": self.context.agent, "since": self.context.since}
        kinds = {"asked": sql.array(ASKED), "writing": sql.array(WRITING), "call": CALL_TAKES}
        return dict(sorted(sql.rows(FROM_OWN_CALLS, values | kinds), key=lambda row: row[1]))

    @cached_property
    def _in_files(self) -> set[UUID]:
        if not self.files:
            return set()
        is_loaded = "origin.path = ANY(%(files)s)" + " OR origin.path ^@ ANY(%(folders)s)" * bool(
            self.folders
        )
        values = {"files": self.files, "folders": list(self.folders), "repo": self.repo}
        readable = {"workspace": scope.workspace_id(), "domains": sql.array(scope.current().domains)}
        return {row[0] for row in sql.rows(IN_FILES.format(is_loaded=is_loaded), values | readable)}


def note_told(run: Run, memories: list[Memory]) -> None:
    """For a brief that an agent asked for itself, whose record is like that of a hook's."""
    latest = run.announcements.filter(tied_at__gt=timezone.now() - CALL_TAKES).order_by("tied_at").last()
    with holding(run, latest.agent if latest else "") as context:
        context.told = list({*context.told, *(memory.pk for memory in memories)})

"""One event, in the form that `lore hook` gives every client's."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from memories.intake.drafts import NAME_LIMIT
from memories.intake.reader import Reader
from memories.teamwork.arguments import read_flag
from workspaces.errors import Invalid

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


class Happening(StrEnum):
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
    kind: Happening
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


def read_event(body: Any) -> HookEvent:
    reader = Reader(body)
    kind = Happening(reader.choice("event", list(Happening), required=True))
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
        tool=reader.line("tool", NAME_LIMIT, required=kind == Happening.TOOL),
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

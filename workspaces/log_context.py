"""What the log and the metrics may know about the request or task at hand. None of it is content."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class ToolCall:
    name: str
    outcome: str = "failed"


@dataclass
class LogContext:
    request_id: str = ""
    task: str = ""
    workspace: uuid.UUID | None = None
    tools: list[ToolCall] = field(default_factory=list)


_trail: ContextVar[LogContext | None] = ContextVar("trail", default=None)


@contextmanager
def following(trail: LogContext) -> Iterator[LogContext]:
    token = _trail.set(trail)
    try:
        yield trail
    finally:
        _trail.reset(token)


def current() -> LogContext:
    """Outside a request or a task it is blank, and what is noted on it is dropped."""
    return _trail.get() or LogContext()


def note_workspace(workspace_id: uuid.UUID) -> None:
    current().workspace = workspace_id


@contextmanager
def calling(tool: str) -> Iterator[ToolCall]:
    """The name must be one of the server's own. The caller sets the outcome, unless something is raised."""
    current().tools.append(call := ToolCall(tool))
    yield call

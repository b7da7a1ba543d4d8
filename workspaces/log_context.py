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


_context: ContextVar[LogContext | None] = ContextVar("context", default=None)


@contextmanager
def following(context: LogContext) -> Iterator[LogContext]:
    token = _context.set(context)
    try:
        yield context
    finally:
        _context.reset(token)


def current() -> LogContext:
    """Outside a request or a task it is blank, and what is noted on it is dropped."""
    return _context.get() or LogContext()


@contextmanager
def calling(tool: str) -> Iterator[ToolCall]:
    """The name must be one of the server's own. The caller sets the outcome, unless something is raised."""
    current().tools.append(call := ToolCall(tool))
    yield call

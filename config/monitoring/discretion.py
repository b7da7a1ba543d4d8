"""What of a log record is safe to write down.

Libraries and exceptions quote the values that they were given, and no pattern can tell which of those are
content. So only what a programmer wrote is kept: templates, the names of types, and places in the code.
"""

import errno
import logging
import re
import traceback
from collections.abc import Iterator, Mapping
from types import TracebackType
from typing import Any

OURS = {"config", "workspaces", "billing", "memories"}
# These build no message by hand at the levels that are logged, so one without arguments is a constant.
PLAIN_SPOKEN = {"gunicorn", "celery", "kombu"}
RETOLD = {
    "django.request": "A request failed.",
    "django.security.DisallowedHost": (
        "A request named a host that is in neither TEAMLORE_URL nor TEAMLORE_ALLOWED_HOSTS."
    ),
}
PLACEHOLDER = re.compile(r"%(?:\((\w+)\))?[-+#0-9.]*[a-zA-Z]")
WITHHELD = "[withheld]"
MOST_CAUSES = 5
MOST_FRAMES = 40


def is_ours(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] in OURS


def message(record: logging.LogRecord) -> str:
    if is_ours(record):
        return record.getMessage()
    if record.name in RETOLD:
        return RETOLD[record.name]
    is_template = record.args or record.name.partition(".")[0] in PLAIN_SPOKEN
    if isinstance(record.msg, str) and is_template:
        return _fill(record.msg, record.args or ()).strip()
    return WITHHELD


def exceptions(record: logging.LogRecord) -> list[dict[str, Any]]:
    """The one that was logged, then what led to it."""
    _, error, frames = record.exc_info or (None, None, None)
    # A refused request is its sender's fault, and the frames would say nothing.
    if error is None or record.name.startswith("django.security."):
        return []
    return [_describe(error, frames), *(_describe(one, one.__traceback__) for one in _causes(error))]


def place(file: str, line: int | None) -> str:
    return f"{file.rpartition('/site-packages/')[2]}:{line}"


def _fill(template: str, arguments: tuple[object, ...] | Mapping[str, object]) -> str:
    in_order = iter(arguments)

    def value(placeholder: re.Match[str]) -> str:
        if isinstance(arguments, Mapping):
            return _harmless(arguments.get(placeholder[1]))
        return _harmless(next(in_order, None))

    return PLACEHOLDER.sub(value, template)


def _harmless(value: object) -> str:
    if isinstance(value, BaseException):
        return type(value).__name__
    return str(value) if isinstance(value, int | float) else WITHHELD


def _causes(error: BaseException) -> Iterator[BaseException]:
    for _ in range(MOST_CAUSES):
        earlier = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        if earlier is None:
            return
        yield (error := earlier)


def _describe(error: BaseException, frames: TracebackType | None) -> dict[str, Any]:
    kind = type(error)
    system_code = errno.errorcode.get(error.errno or 0) if isinstance(error, OSError) else None
    code = system_code or getattr(error, "sqlstate", None)
    places = [
        f"{place(frame.f_code.co_filename, line)} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(frames)
    ]
    return {
        "type": f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins."),
        **({"code": code} if code else {}),
        "frames": places[-MOST_FRAMES:],
    }

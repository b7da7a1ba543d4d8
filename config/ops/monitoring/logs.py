"""The log's one handler, its two formats, and what is kept out of it."""

import errno
import json
import logging
import logging.config
import re
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from types import TracebackType
from typing import Any

from workspaces import log_context

OURS = {"config", "workspaces", "billing", "memories"}
# These build no message by hand at the levels that are logged, so one without arguments is a constant.
TEMPLATES_ONLY = {"gunicorn", "celery", "kombu"}
FIXED_MESSAGES = {
    "django.request": "A request failed.",
    "django.security.DisallowedHost": (
        "A request named a host that is in neither TEAMLORE_URL nor TEAMLORE_ALLOWED_HOSTS."
    ),
}
PLACEHOLDER = re.compile(r"%(?:\((\w+)\))?[-+#0-9.]*[a-zA-Z]")
WITHHELD = "[withheld]"
MOST_CAUSES = 5
MOST_FRAMES = 40

logger = logging.getLogger(__name__)


# What of a log record is safe to write down. Libraries and exceptions quote the values that they were given,
# and no pattern can tell which of those are content. So only what a programmer wrote is kept: templates, the
# names of types, and places in the code.


def is_ours(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] in OURS


def message(record: logging.LogRecord) -> str:
    if is_ours(record):
        return record.getMessage()
    if record.name in FIXED_MESSAGES:
        return FIXED_MESSAGES[record.name]
    is_template = record.args or record.name.partition(".")[0] in TEMPLATES_ONLY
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


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record), default=str)


class Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        moment, level, _, message = (entry.pop(name) for name in ("time", "level", "logger", "message"))
        exceptions = entry.pop("exceptions", [])
        details = " ".join(f"{name}={value}" for name, value in entry.items())
        lines = [f"{moment[:10]} {moment[11:19]} {level.upper()} {message}  {details}".rstrip()]
        for number, one in enumerate(exceptions):
            lines.append(f"  {'caused by ' if number else ''}{one['type']} {one.get('code', '')}".rstrip())
            lines += [f"    {frame}" for frame in one["frames"]]
        return "\n".join(lines)


FORMATTERS = {"json": Json, "text": Text}


def is_not_duplicate(record: logging.LogRecord) -> bool:
    """Django reports each error status, which the request's own line has already given."""
    return record.name != "django.request" or bool(record.exc_info)


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    now = log_context.current()
    details = {"request_id": now.request_id, "workspace": now.workspace, "task": now.task}
    if is_ours(record):
        details |= getattr(record, "details", {})
    else:
        details["at"] = place(record.pathname, record.lineno)
    return {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": message(record),
        **{name: value for name, value in details.items() if value not in (None, "")},
        **({"exceptions": found} if (found := exceptions(record)) else {}),
    }


def configure(config: dict[str, Any]) -> None:
    logging.config.dictConfig(config)
    # Python prints these four by itself, each with the values that it was given.
    logging.raiseExceptions = False
    warnings.showwarning = _log_warning
    threading.excepthook = _log_uncaught
    sys.unraisablehook = _log_uncaught


def _log_warning(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    details = {"at": place(filename, lineno)}
    logger.warning("Python gave a %s.", category.__name__, extra={"details": details})


def _log_uncaught(uncaught: Any) -> None:
    if uncaught.exc_type is not SystemExit:
        logger.error(
            "Nothing caught an error.",
            exc_info=(uncaught.exc_type, uncaught.exc_value, uncaught.exc_traceback),
        )

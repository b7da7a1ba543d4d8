"""A log record as JSON for a collector, or as text for a person."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from config.monitoring import discretion
from workspaces import trail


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


def says_something_new(record: logging.LogRecord) -> bool:
    """Django reports each error status, which the request's own line has already given."""
    return record.name != "django.request" or bool(record.exc_info)


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    now = trail.current()
    details = {"request_id": now.request_id, "workspace": now.workspace, "task": now.task}
    if discretion.is_ours(record):
        details |= getattr(record, "details", {})
    else:
        details["at"] = discretion.place(record.pathname, record.lineno)
    return {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": discretion.message(record),
        **{name: value for name, value in details.items() if value not in (None, "")},
        **({"exceptions": found} if (found := discretion.exceptions(record)) else {}),
    }

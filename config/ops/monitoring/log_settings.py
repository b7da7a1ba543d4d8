"""How the log is to look. The settings and the supervisor both read this, so it knows nothing of Django."""

import os

from config.ops.services.console import CannotRun

FORMATS = ("json", "text")
LEVELS = ("debug", "info", "warning", "error")


def log_format() -> str:
    return _chosen("TEAMLORE_LOG_FORMAT", FORMATS, "text" if os.isatty(2) else "json")


def log_level() -> str:
    """A person at a terminal wants to read of problems only; a collector wants every request."""
    return _chosen("TEAMLORE_LOG_LEVEL", LEVELS, "warning" if os.isatty(2) else "info").upper()


def _chosen(variable: str, options: tuple[str, ...], usual: str) -> str:
    value = os.environ.get(variable, "").strip().lower() or usual
    if value not in options:
        raise CannotRun(f"{variable} is {value!r}; give one of: {', '.join(options)}.")
    return value

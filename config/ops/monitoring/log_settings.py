"""How the log is to look. The settings and the supervisor both read this, so it knows nothing of Django."""

import os

from config.environment import read


def log_format() -> str:
    return read("TEAMLORE_LOG_FORMAT") or ("text" if os.isatty(2) else "json")


def log_level() -> str:
    """A person at a terminal wants to read of problems only; a collector wants every request."""
    return (read("TEAMLORE_LOG_LEVEL") or ("warning" if os.isatty(2) else "info")).upper()

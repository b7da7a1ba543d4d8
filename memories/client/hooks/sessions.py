"""Which session a command belongs to, when an agent runs it in its shell."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from .. import home
from ..errors import Failure
from . import processes

VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")
KEPT_SECONDS = 7 * 24 * 3600


def of_this_shell() -> str:
    # It comes first, since Gemini CLI inherits the variable of another agent that started it.
    if os.environ.get("GEMINI_CLI") and (file := _gemini_file()):
        with suppress(Failure):
            return str(home.load(file).get("session", ""))
    return next(filter(None, map(os.environ.get, VARIABLES)), "")


def note_for_gemini(session: str) -> bool:
    """Gemini CLI tells its shell no session, so its hook leaves one under the id of their common process."""
    if not (file := _gemini_file()):
        return False
    try:
        home.save(file, {"session": session})
    except Failure:
        return False
    for other in file.parent.iterdir():
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > KEPT_SECONDS:
                other.unlink()
    return True


def _gemini_file() -> Path | None:
    agent = processes.ancestor("gemini")
    return home.folder() / "sessions" / f"{agent.id}.json" if agent else None

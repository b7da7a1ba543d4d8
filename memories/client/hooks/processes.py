"""The agent that started this command, and the session that it belongs to."""

from __future__ import annotations

import os
import re
import sys
import time
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from .. import home
from ..errors import Failure

# Elsewhere, asking takes longer than a hook may.
ARE_VISIBLE = sys.platform in ("linux", "darwin")
HAS_PROC = sys.platform == "linux"
# A command in an agent's shell may be a script that runs a script.
MOST_ANCESTORS = 12
TERMINAL = re.compile(r"/dev/(?:pts/|tty|console)")

VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")
KEPT_SECONDS = 7 * 24 * 3600


class Process(NamedTuple):
    id: int
    parent: int
    words: list[str]

    def runs(self, program: str) -> bool:
        """Itself, or as the script of an interpreter."""
        # What follows a shell's -c is a command line, which may mention anything.
        files = [word for word in takewhile("-c".__ne__, self.words) if not word.startswith("-")][:2]
        return any(re.search(rf"(?:^|/){program}(?:(?:-cli)?(?:/.*)?\.js)?$", file) for file in files)

    def has(self, *options: str) -> bool:
        return any(word.partition("=")[0] in options for word in self.words)

    def is_at_a_terminal(self) -> bool:
        """Both its input and its output."""
        if HAS_PROC:
            streams = [os.path.realpath(f"/proc/{self.id}/fd/{number}") for number in (0, 1)]
        else:
            streams = re.findall(r"(?m)^n(.*)", _ask("lsof", "-a", "-p", str(self.id), "-d", "0,1", "-Fn"))
        return bool(streams) and all(map(TERMINAL.match, streams))


def ancestor(program: str) -> Process | None:
    """The nearest that runs this program. An agent's events do not say how it was started."""
    parent = os.getppid()
    with suppress(OSError, ValueError, IndexError):
        for _ in range(MOST_ANCESTORS if ARE_VISIBLE else 0):
            process = _read(parent)
            if process.runs(program):
                return process
            parent = process.parent
    return None


def _read(pid: int) -> Process:
    if HAS_PROC:
        # The parent is the second field after the name, which may hold spaces.
        parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1]
        return Process(pid, int(parent), os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0"))
    listed = _ask("ps", "-ww", "-o", "ppid=,args=", "-p", str(pid)).split()
    return Process(pid, int(listed[0]), listed[1:])


def _ask(*command: str) -> str:
    import subprocess

    with suppress(OSError):
        return os.fsdecode(subprocess.run(command, capture_output=True, check=False).stdout)
    return ""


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
    agent = ancestor("gemini")
    return home.folder() / "sessions" / f"{agent.id}.json" if agent else None

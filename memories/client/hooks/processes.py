"""The agent that started this command, and the session that it belongs to."""

from __future__ import annotations

import os
import sys
import time

from .. import quick

# Elsewhere, asking takes longer than a hook may.
ARE_VISIBLE = sys.platform in ("linux", "darwin")
HAS_PROC = sys.platform == "linux"
# A command in an agent's shell may be a script that runs a script.
MOST_ANCESTORS = 12
TERMINALS = ("/dev/pts/", "/dev/tty", "/dev/console")

VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")
# A note is written again after this long, so that it is not cleared away as an old one.
RENEWED_AFTER = 3600


class Process:
    def __init__(self, pid: int, parent: int, words: list[str]) -> None:
        self.id, self.parent, self.words = pid, parent, words

    def runs(self, *programs: str) -> bool:
        """Itself, or as the script of an interpreter."""
        # What follows a shell's -c is a command line, which may mention anything.
        before = self.words[: self.words.index("-c")] if "-c" in self.words else self.words
        for file in [word for word in before if not word.startswith("-")][:2]:
            parts = file.removesuffix(".js").split("/")
            names = [part.removesuffix("-cli") for part in parts] if file.endswith(".js") else parts[-1:]
            if set(names).intersection(programs):
                return True
        return False

    def has(self, *options: str) -> bool:
        return any(word.partition("=")[0] in options for word in self.words)

    def is_at_a_terminal(self) -> bool:
        """Both its input and its output."""
        if HAS_PROC:
            streams = [os.path.realpath(f"/proc/{self.id}/fd/{number}") for number in (0, 1)]
        else:
            listed = _ask("lsof", "-a", "-p", str(self.id), "-d", "0,1", "-Fn").splitlines()
            streams = [line[1:] for line in listed if line.startswith("n")]
        return bool(streams) and all(stream.startswith(TERMINALS) for stream in streams)


def ancestor(*programs: str) -> Process | None:
    """The nearest that runs one of these. An agent's events do not say how it was started."""
    parent = os.getppid()
    for _ in range(MOST_ANCESTORS if ARE_VISIBLE else 0):
        try:
            process = _read(parent)
        except (ValueError, IndexError):
            return None
        if process.runs(*programs):
            return process
        parent = process.parent
    return None


def _read(pid: int) -> Process:
    if HAS_PROC:
        # The parent is the second field after the name, which may hold spaces.
        parent = quick.read_text(f"/proc/{pid}/stat").rpartition(")")[2].split()[1]
        return Process(pid, int(parent), quick.read_text(f"/proc/{pid}/cmdline").split("\0"))
    listed = _ask("ps", "-ww", "-o", "ppid=,args=", "-p", str(pid)).split()
    return Process(pid, int(listed[0]), listed[1:])


def _ask(*command: str) -> str:
    import subprocess
    from contextlib import suppress

    with suppress(OSError):
        return os.fsdecode(subprocess.run(command, capture_output=True, check=False).stdout)
    return ""


def of_this_shell() -> str:
    # It comes first, since Gemini CLI inherits the variable of another agent that started it.
    if os.environ.get("GEMINI_CLI") and (note := _gemini_note()):
        return note.read()
    return next(filter(None, map(os.environ.get, VARIABLES)), "")


def note_for_gemini(session: str) -> bool:
    """Gemini CLI tells its shell no session, so its hook leaves one under the id of their common process."""
    if not (note := _gemini_note()) or not session.isprintable():
        return False
    if note.read() != session or time.time() - quick.changed_at(note.file) > RENEWED_AFTER:
        note.write(session)
    return note.read() == session


def _gemini_note() -> quick.Cached | None:
    agent = ancestor("gemini")
    return quick.Cached("gemini", agent.id) if agent else None

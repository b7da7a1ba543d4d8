"""The agent's own process, among those that started this one. Its events do not say how it was started."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

# Elsewhere, asking takes longer than a hook may.
ARE_VISIBLE = sys.platform in ("linux", "darwin")
HAS_PROC = sys.platform == "linux"
# A command in an agent's shell may be a script that runs a script.
MOST_ANCESTORS = 12
TERMINAL = re.compile(r"/dev/(?:pts/|tty|console)")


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
    """The nearest that runs this program."""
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

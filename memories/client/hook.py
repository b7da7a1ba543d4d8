"""Answer an agent's hook event, given on standard input. Agents call this themselves; it always exits 0."""

from __future__ import annotations

import _thread
import os
import sys
import time

from . import quick

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from typing import Any, NoReturn

# From the start of the process, which takes long on a busy machine. The rest of two seconds is for its end.
DEADLINE = 1.5
# Where the system does not tell how long the start took.
ASSUMED_START = 0.4
# Agents end a hook by then, so a greater age is a sandbox's fiction.
LONGEST_START = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("client", help="the agent that is calling: claude, cursor, codex, gemini or vscode")
    parser.add_argument(
        "--user", action="store_true", help="do nothing in repositories that the workspace does not know"
    )


def answer(arguments: list[str]) -> NoReturn:
    """Not parsed by argparse, whose exit code 2 tells an agent to drop the prompt."""
    # Windows' cmd passes on the `; exit 0` that other shells act on.
    words = [word.rstrip(";") for word in arguments]
    client = next((word for word in words if not word.startswith("-")), "")
    # For an agent that `lore` itself has started.
    if os.environ.get("LORE_HOOKS") == "off":
        os._exit(0)
    output: dict[str, Any] = {}
    # A socket's timeout covers neither a name lookup, nor a trickle, nor an input that is never closed.
    working = _thread.allocate_lock()
    try:
        working.acquire()
        _thread.start_new_thread(_work, (client, "--user" in words, output, working))
        if not working.acquire(timeout=max(0, DEADLINE - _age())):
            _complain(f"No answer came within {DEADLINE} s.")
        if output:
            print(quick.as_json(output), flush=True)
    finally:
        os._exit(0)


def _age() -> float:
    """Seconds since this process began."""
    if sys.platform != "linux":
        return ASSUMED_START
    try:
        # The 22nd field, counted from after the name, which may hold spaces.
        ticks = int(quick.read_text("/proc/self/stat").rpartition(")")[2].split()[19])
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
    except (OSError, ValueError, IndexError):
        return ASSUMED_START
    return age if 0 <= age < LONGEST_START else ASSUMED_START


def _work(client: str, is_everywhere: bool, output: dict[str, Any], working: _thread.LockType) -> None:
    try:
        from .hooks.relay import relay

        relay(client, sys.stdin.buffer.read(), output, is_everywhere=is_everywhere)
    except Exception as error:
        _complain(str(error) or repr(error))
    finally:
        working.release()


def _complain(reason: str) -> None:
    """Only on request, since some agents show a hook's standard error at every event."""
    if os.environ.get("LORE_DEBUG"):
        print(f"lore: {reason!r}", file=sys.stderr, flush=True)

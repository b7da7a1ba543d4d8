"""Answer one of an agent's hook events, given on standard input. It always exits 0."""

from __future__ import annotations

import json
import os
import sys
from threading import Thread
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    import argparse

# Leaves room for Python's own start within two seconds.
DEADLINE = 1.5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("client", help="claude, cursor, codex, gemini or vscode")
    parser.add_argument("--user", action="store_true", help="stay silent in repositories the workspace lacks")


def answer(arguments: list[str]) -> NoReturn:
    """Not parsed by argparse, whose exit code 2 tells an agent to drop the prompt."""
    # Windows' cmd passes on the `; exit 0` that other shells act on.
    words = [word.rstrip(";") for word in arguments]
    client = next((word for word in words if not word.startswith("-")), "")
    output: dict[str, Any] = {}
    # A socket's timeout covers neither a name lookup, nor a trickle, nor an input that is never closed.
    worker = Thread(target=_work, args=[client, "--user" in words, output], daemon=True)
    try:
        worker.start()
        worker.join(DEADLINE)
        if worker.is_alive():
            _complain(f"No answer came within {DEADLINE} s.")
        if output:
            print(json.dumps(output), flush=True)
    finally:
        os._exit(0)


def _work(client: str, is_everywhere: bool, output: dict[str, Any]) -> None:
    try:
        from .hooks.relay import relay

        relay(client, sys.stdin.buffer.read(), output, is_everywhere=is_everywhere)
    except Exception as error:
        _complain(str(error) or repr(error))


def _complain(reason: str) -> None:
    """Only on request, since some agents show a hook's standard error at every event."""
    if os.environ.get("LORE_DEBUG"):
        print(f"lore: {reason!r}", file=sys.stderr, flush=True)

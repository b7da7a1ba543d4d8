"""This person's past sessions in a checkout, from agents' transcripts. No agent promises these formats."""

from __future__ import annotations

import hashlib
import os
import time
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ..checkout import Checkout
from ..notes.files import HARVEST
from ..quick import as_object
from .sources import Source

# Each is read only once, so one that may still be going on waits.
QUIET_SECONDS = 1_800
LONGEST_TURN, MOST_TURNS, LEAST_TURNS = 800, 80, 2
OPENING = 30
SPEAKERS = {"user": "user", "assistant": "agent", "gemini": "agent"}
SPOKEN = ("message", "content", "text", "input", "command", "cmd", "arguments", "output")
OF_GEMINI = ("toolCalls", "args", "result", "functionResponse", "response")


def of_checkout(checkout: Checkout, done: Collection[str]) -> Iterator[Source]:
    """The latest first."""
    for changed_at, title, file in sorted(_transcripts(), reverse=True):
        name = f"{HARVEST}session-{hashlib.sha256(os.fsencode(file.name)).hexdigest()[:12]}"
        with suppress(OSError):
            if name in done or time.time() - changed_at < QUIET_SECONDS or not _was_in(checkout, file):
                continue
            turns = filter(None, map(_turn, _records(file)))
            # The task is set at the start, and what was learned comes at the end.
            kept = [*islice(turns, LEAST_TURNS * 2), *deque(turns, MOST_TURNS)]
            if len(kept) >= LEAST_TURNS:
                day = time.strftime("%Y-%m-%d %H:%M", time.localtime(changed_at))
                yield Source(name, f"{title}, {day}", {"transcript": kept}, {})


def _transcripts() -> Iterator[tuple[float, str, Path]]:
    home = Path.home()
    places = {
        "Claude Code": (os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude", "projects/*/*.jsonl"),
        "Codex": (os.environ.get("CODEX_HOME") or home / ".codex", "sessions/**/*.jsonl"),
        "Gemini CLI": (os.environ.get("GEMINI_CLI_HOME") or home, ".gemini/tmp/*/chats/*.jsonl"),
    }
    for title, (folder, pattern) in places.items():
        for file in Path(folder).glob(pattern):
            with suppress(OSError):
                yield file.stat().st_mtime, title, file


def _records(file: Path) -> Iterator[dict[str, Any]]:
    with file.open("rb") as lines:
        for record in map(as_object, lines):
            # Codex wraps each.
            yield record["payload"] if isinstance(record.get("payload"), dict) else record


def _was_in(checkout: Checkout, file: Path) -> bool:
    """Or in one of its worktrees. A repository that lies inside it is another."""
    for record in islice(_records(file), OPENING):
        if "projectHash" in record:
            return record["projectHash"] == hashlib.sha256(os.fsencode(checkout.root)).hexdigest()
        if isinstance(folder := record.get("cwd"), str) and Path(folder).is_absolute():
            return Checkout(folder).git_folder == checkout.git_folder
    return False


def _turn(record: dict[str, Any]) -> str:
    kind = str(record.get("role") or record.get("type"))
    speaker = SPEAKERS.get(kind, "tool" if kind.endswith(("_call", "_call_output")) else "")
    text = "\n".join(_spoken(record)).strip() if speaker and not record.get("isMeta") else ""
    if len(text) > LONGEST_TURN:
        text = f"{text[: LONGEST_TURN // 2]}\n...\n{text[-LONGEST_TURN // 2 :]}"
    return text and f"{speaker}: {text}"


def _spoken(value: Any, depth: int = 10) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, (dict, list)):
        parts = [value.get(key) for key in (*SPOKEN, *OF_GEMINI)] if isinstance(value, dict) else value
        for part in parts:
            yield from _spoken(part, depth - 1)

"""What only an agent's transcript tells: its model and its tokens. No agent promises these formats."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..server import as_object

TAIL = 2**18
READING_SECONDS = 0.6
MODEL = re.compile(rb'"model": ?"([\w.:/@\[\]-]{1,100})"')

# Input, cached and output tokens, for each call of the model.
Calls = dict[Any, tuple[int, int, int]]


def model(transcript: Path) -> str:
    found = MODEL.findall(_tail(transcript))
    return found[-1].decode() if found else ""


def usage(client: str, transcript: Path) -> dict[str, int] | None:
    """None where it is not known whole: a part would pass for a cheap run."""
    with suppress(OSError, LookupError, TypeError, AttributeError):
        if calls := READERS[client](transcript, time.monotonic() + READING_SECONDS):
            totals = zip(("input_tokens", "cached_tokens", "output_tokens"), map(sum, zip(*calls.values())))
            return {"turns": len(calls), **dict(totals)}
    return None


def codex_failed(transcript: str, call: str) -> bool:
    """Its hook gets a command's output, but not its exit code."""
    lines = [line for line in _tail(Path(transcript)).splitlines() if call and call.encode() in line]
    return any(re.search(rb'"exit_code": ?-?[1-9]', line) for line in lines)


def codex_is_scripted(transcript: str) -> bool:
    """Whether `codex exec`, its SDK or another agent began the session."""
    with suppress(OSError, LookupError, TypeError), Path(transcript).open("rb") as lines:
        return as_object(lines.readline())["payload"]["source"] in ("exec", "mcp")
    return False


def _claude(transcript: Path, deadline: float) -> Calls:
    calls = {}
    for file in (transcript, *transcript.with_suffix("").glob("subagents/*.jsonl")):
        for record in _records(file, b'"usage"', deadline):
            # A fork begins with a copy of its parent's answers, which the parent's run has counted.
            if "forkedFrom" in record or record.get("requestSessionId", transcript.stem) != transcript.stem:
                continue
            # An answer takes a line for each of its blocks, and each repeats the usage.
            if record.get("type") == "assistant" and record["message"].get("model") != "<synthetic>":
                used = record["message"]["usage"]
                fresh = used["input_tokens"] + (used.get("cache_creation_input_tokens") or 0)
                cached = used.get("cache_read_input_tokens") or 0
                calls[record["message"]["id"]] = (fresh, cached, used["output_tokens"])
    return calls


def _codex(transcript: Path, deadline: float) -> Calls:
    calls = {}
    for record in _records(transcript, b'"token_count"', deadline):
        if record["payload"].get("type") == "token_count" and (counts := record["payload"].get("info")):
            used = counts["last_token_usage"]
            cached = used["cached_input_tokens"]
            # A count is repeated when only the rate limits have changed.
            so_far = counts["total_token_usage"]["total_tokens"]
            calls[so_far] = (used["input_tokens"] - cached, cached, used["output_tokens"])
    return calls


def _gemini(transcript: Path, deadline: float) -> Calls:
    calls = {}
    for record in _records(transcript, b'"tokens"', deadline):
        if record.get("type") == "gemini" and (used := record.get("tokens")):
            cached, written = used.get("cached", 0), used["output"] + used.get("thoughts", 0)
            calls[record["id"]] = (used["input"] - cached, cached, written)
    return calls


def _records(file: Path, mark: bytes, deadline: float) -> Iterator[dict[str, Any]]:
    with file.open("rb") as lines:
        for line in lines:
            if time.monotonic() > deadline:
                raise TimeoutError
            if mark in line and (record := as_object(line)):
                yield record


def _tail(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as content:
        content.seek(max(0, file.stat().st_size - TAIL))
        return content.read(TAIL)
    return b""


READERS = {"claude": _claude, "codex": _codex, "gemini": _gemini}

"""Say which older memories a new one replaces, and which are still true."""

from __future__ import annotations

import argparse
import select
import sys
from typing import Any

from . import listing
from .errors import Failure
from .server import BRIEFLY, Server
from .terminal import printable

ANSWERS = {"r": "replaces", "b": "both_hold"}
# Some agents run commands in a real terminal, where nobody will ever type.
PATIENCE_SECONDS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="the id of the newer memory")
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "ID"}
    parser.add_argument("--replaces", help="older memories that are no longer true", **several)
    parser.add_argument("--both-hold", help="older memories that are still true", **several)


def run(options: argparse.Namespace) -> dict[str, Any]:
    answer = {"replaces": options.replaces, "both_hold": options.both_hold}
    return _send(Server.configured(timeout=BRIEFLY), options.id, answer)


def describe(answer: dict[str, Any]) -> str:
    return "\n".join([listing.heading(answer), *answer["notices"]])


def question(written: dict[str, Any]) -> list[str]:
    """For a writer who cannot be prompted, such as an agent."""
    if not written["near_matches"]:
        return []
    return [
        "Older memories on the same subject:",
        *map(_shown, written["near_matches"]),
        f"Which no longer hold? lore settle {written['id']} --replaces ID... --both-hold ID...",
    ]


def ask(server: Server, written: dict[str, Any]) -> dict[str, Any]:
    """Prompts a person at a terminal. Returns `written`, with only what is still unanswered."""
    answer: dict[str, list[str]] = {field: [] for field in ANSWERS.values()}
    for older in written["near_matches"]:
        print(printable(f"On the same subject, and older:\n{_shown(older)}"))
        print("Does yours [r]eplace it, or do [b]oth hold? Enter leaves it open: ", end="", flush=True)
        if not (typed := _typed()):
            print()
            break
        if field := ANSWERS.get(typed.strip().lower()[:1]):
            answer[field].append(older["id"])
    if not (answered := [one for some in answer.values() for one in some]):
        return written
    try:
        notices = _send(server, written["id"], answer)["notices"]
    except Failure as failure:
        # The memory is stored all the same, which an error would hide.
        answered, notices = [], [f"Your answer was not taken. {failure}"]
    left = [older for older in written["near_matches"] if older["id"] not in answered]
    return {**written, "near_matches": left, "notices": [*written["notices"], *notices]}


def _typed() -> str:
    """A line, or nothing if none comes. Windows can wait only for sockets."""
    is_ready = sys.platform == "win32" or select.select([sys.stdin], [], [], PATIENCE_SECONDS)[0]
    return sys.stdin.readline() if is_ready else ""


def _shown(older: dict[str, Any]) -> str:
    return "\n".join([listing.heading(older), *(f"  > {line}" for line in older["excerpt"].splitlines())])


def _send(server: Server, short_id: str, answer: dict[str, list[str]]) -> dict[str, Any]:
    # Agents run `lore`, so as over MCP a curator's key overrides no pinned or verified memory.
    return server.post(f"{listing.route(short_id)}/settle", {**answer, "as_member": True})

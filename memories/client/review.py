"""List the review queue, show one memory in it, or decide on one."""

from __future__ import annotations

import argparse
from difflib import ndiff
from typing import Any

from . import listing
from .errors import Failure
from .retire import AS_MEMBER
from .server import BRIEFLY, Server

DECISIONS = (
    *("keep", "verify", "retire", "approve", "decline", "fix"),
    *("snooze", "assign", "supersede", "merge", "redact", "harmless"),
)
FIELDS = ("title", "body", "why", "kind", "repo", "paths", "tags", "topic", "expires_on")
PAGE = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "id", nargs="?", help="the memory to show or to decide on; without it, the queue is listed"
    )
    parser.add_argument(
        "decision",
        nargs="?",
        type=str.lower,
        choices=DECISIONS,
        metavar="DECISION",
        help=f"what to do with it: {', '.join(DECISIONS)}",
    )
    parser.add_argument(
        "--limit", type=int, default=20, help="the most memories to list (default: %(default)s)"
    )
    parser.add_argument(
        "--other", default="", metavar="ID", help="with supersede or merge: the id of the memory that stays"
    )
    parser.add_argument(
        "--assignee", default="", metavar="EMAIL", help="with assign: the member who should review it"
    )
    parser.add_argument("--reason", default="", help="with decline: what to tell the proposal's author")


def run(options: argparse.Namespace) -> dict[str, Any]:
    server = Server.configured(timeout=BRIEFLY)
    if not options.id:
        if not 0 < options.limit <= PAGE:
            raise Failure(f"--limit must be from 1 to {PAGE}.")
        return server.get("review", limit=str(options.limit))
    route = listing.route(options.id)
    if options.decision:
        given = {name: getattr(options, name) for name in ("decision", "other", "assignee", "reason")}
        try:
            memory = server.post(f"{route}/decisions", {**given, "as_member": bool(server.session)})
        except Failure as failure:
            raise Failure(f"{failure}\n{AS_MEMBER}") if server.session else failure from None
        return {**memory, "decision": options.decision}
    memory = _queued(server, server.get(route))
    revisions = server.get(f"{route}/revisions", limit=str(PAGE))["results"]
    return {**memory, "proposals": [one for one in reversed(revisions) if one["state"] == "proposed"]}


def _queued(server: Server, memory: dict[str, Any]) -> dict[str, Any]:
    offset = 0
    while True:
        page = server.get("review", limit=str(PAGE), offset=str(offset))
        found = [one for one in page["results"] if one["id"] == memory["id"]]
        if found or not page["next"]:
            return found[0] if found else {**memory, "concerns": []}
        offset += PAGE


def describe(answer: dict[str, Any]) -> str:
    if "decision" in answer:
        return f"Done: {answer['decision']}.\n{listing.entry(answer, whole=False)}"
    if "results" not in answer:
        lines = _concerns(answer) or ["  It needs no review."]
        for proposal in answer["proposals"]:
            lines += [
                f"  Proposed by {' '.join(proposal['author'].split())}:",
                *_difference(answer, proposal),
            ]
        return "\n".join([listing.entry({**answer, "warnings": []}, whole=True), *lines])
    items = ["\n".join([listing.heading(one), *_concerns(one)]) for one in answer["results"]]
    more = "There are more. " if answer["next"] else ""
    advice = f"{more}`lore review ID` shows one, and `lore review ID keep` decides on it."
    return "\n\n".join([*items, advice] if items else answer.get("notices") or ["The review queue is empty."])


def _concerns(memory: dict[str, Any]) -> list[str]:
    return [
        f"  {one['reason']}: {' '.join(one['detail'].split())}".rstrip(": ") for one in memory["concerns"]
    ]


def _difference(memory: dict[str, Any], proposal: dict[str, Any]) -> list[str]:
    lines = []
    for name in FIELDS:
        before, after = (_as_text(one[name]).splitlines() for one in (memory, proposal))
        lines += [f"    {line[0]} {name}: {line[2:]}" for line in ndiff(before, after) if line[0] in "+-"]
    return lines


def _as_text(value: Any) -> str:
    return ", ".join(value) if isinstance(value, list) else value or ""

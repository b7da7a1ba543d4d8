"""Retire memories, so that agents no longer get them. They can be brought back."""

from __future__ import annotations

import argparse
import time
from typing import Any

from .errors import Failure
from .server import Server
from .show import by_topic

AS_MEMBER = (
    "In an agent's session `lore` has a member's rights at most. To curate, run it in your own terminal."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="a memory's id, or a topic")
    parser.add_argument("--undo", action="store_true", help="bring retired memories back")


def run(options: argparse.Namespace) -> dict[str, Any]:
    server = Server.configured()
    ids = [by_topic(server, one)["id"] if "/" in one else one for one in options.ids]
    request = {
        "ids": ids,
        "decision": "revive" if options.undo else "retire",
        "as_member": bool(server.session),
    }
    try:
        answer = server.post("decisions", request)
    except Failure as failure:
        raise Failure(f"{failure}\n{AS_MEMBER}") if server.session else failure from None
    while answer["state"] == "running":
        time.sleep(1)
        answer = server.get(f"decisions/{answer['id']}")
    return {**answer, "notices": [AS_MEMBER] if server.session and answer["refused"] else []}


def describe(answer: dict[str, Any]) -> str:
    is_retiring, changed, same = answer["decision"] == "retire", answer["changed"], answer["unchanged"]
    lines = [
        f"{'Retired' if is_retiring else 'Brought back'} {changed} memor{'y' if changed == 1 else 'ies'}."
    ]
    if same:
        lines.append(
            f"{same} {'was' if same == 1 else 'were'} {'out of' if is_retiring else 'in'} use already."
        )
    return "\n".join(
        [*lines, *(f"Left [{one['id']}]: {one['reason']}" for one in answer["refusals"]), *answer["notices"]]
    )


def exit_code(answer: dict[str, Any]) -> int:
    return int(bool(answer["refused"]))

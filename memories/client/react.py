"""Say whether a memory helped, or flag it as outdated or wrong."""

from __future__ import annotations

import argparse
from typing import Any

from . import listing
from .server import BRIEFLY, Server
from .show import by_topic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="the memory's id or topic")
    parser.add_argument(
        "verdict",
        type=str.lower,
        choices=["helped", "irrelevant", "outdated", "wrong"],
        help="your verdict; outdated and wrong give the memory a warning and send it to review",
    )
    parser.add_argument("--note", default="", help="what has changed, or what is wrong")


def run(options: argparse.Namespace) -> dict[str, Any]:
    server = Server.configured(timeout=BRIEFLY)
    short_id = by_topic(server, options.id)["id"] if "/" in options.id else options.id
    reaction = {"verdict": options.verdict, "note": options.note}
    return server.post(f"{listing.route(short_id)}/reactions", reaction)


def describe(answer: dict[str, Any]) -> str:
    return "\n".join([f"Noted for {listing.heading(answer)} ({answer['standing']})", *answer["notices"]])

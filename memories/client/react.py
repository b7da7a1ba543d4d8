"""Say whether a memory helped."""

from __future__ import annotations

import argparse
from typing import Any

from . import listing
from .server import BRIEFLY, Server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="the memory's id")
    parser.add_argument("verdict", type=str.lower, choices=["helped", "irrelevant", "outdated", "wrong"])
    parser.add_argument("--note", default="", help="what has changed, or what is wrong")


def run(options: argparse.Namespace) -> dict[str, Any]:
    reaction = {"verdict": options.verdict, "note": options.note}
    return Server.configured(timeout=BRIEFLY).post(f"{listing.route(options.id)}/reactions", reaction)


def describe(answer: dict[str, Any]) -> str:
    return "\n".join([f"Noted for {listing.heading(answer)} ({answer['standing']})", *answer["notices"]])

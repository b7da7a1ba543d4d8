"""Show the whole of one memory."""

from __future__ import annotations

import argparse
from typing import Any

from . import listing
from .errors import Failure
from .server import BRIEFLY, Server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", help="a memory's id, or a topic such as shop/architecture")


def run(options: argparse.Namespace) -> dict[str, Any]:
    server = Server.configured(timeout=BRIEFLY)
    return by_topic(server, options.id) if "/" in options.id else server.get(listing.route(options.id))


def by_topic(server: Server, topic: str) -> dict[str, Any]:
    for memory in server.post("search", {"query": topic, "limit": 1})["results"]:
        if (memory["topic"] or "").casefold() == topic.casefold():
            return memory
    raise Failure(f"No memory has the topic {topic}.")


def describe(answer: dict[str, Any]) -> str:
    return listing.entry(answer, whole=True)

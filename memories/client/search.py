"""Search your team's memories."""

from __future__ import annotations

import argparse
from typing import Any

from . import listing, outbox
from .checkout import Checkout
from .server import BRIEFLY, Server
from .terminal import given_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", help="a question, keywords or an error; - reads standard input")
    parser.add_argument("--repo", help="rank this repository's memories higher (default: this checkout's)")
    parser.add_argument(
        "--limit", type=int, default=5, help="the most memories to show (default: %(default)s)"
    )
    parser.add_argument("--domain", default="", help="search only this domain")


def run(options: argparse.Namespace) -> dict[str, Any]:
    checkout = Checkout()
    server = Server.configured(checkout, BRIEFLY)
    if options.repo != "":
        server.calling_from(checkout)
    delivery = outbox.deliver(server)
    question = {
        "query": given_text(" ".join(options.query)),
        "repo": checkout.repo if options.repo is None else options.repo,
        "limit": options.limit,
        "domain": options.domain,
    }
    answer = server.post("search", question)
    return {**answer, "notices": [*answer["notices"], *outbox.report(delivery)]}


def describe(answer: dict[str, Any]) -> str:
    hits = [listing.entry(memory, whole=False) for memory in answer["results"]]
    nothing = "Nothing was found. Once you know the answer, record it with `lore learn`."
    if hits and all(memory.get("weak") for memory in answer["results"]):
        hits.insert(0, "Nothing matches well. `lore show ID` shows one of these weak matches in full.")
    return "\n\n".join([*(hits or [nothing]), *answer["notices"]])

"""Show what an agent is told when it starts in this repository."""

from __future__ import annotations

import argparse
from typing import Any

from . import outbox
from .checkout import Checkout
from .server import BRIEFLY, Server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repo", help="the repository, as owner/name (default: this checkout's)")
    parser.add_argument("--budget", type=int, metavar="TOKENS", help="the most tokens that the brief may use")


def run(options: argparse.Namespace) -> dict[str, Any]:
    checkout = Checkout()
    server = Server.configured(checkout, BRIEFLY)
    if options.repo != "":
        server.calling_from(checkout)
    outbox.deliver(server)
    budget = {} if options.budget is None else {"budget": str(options.budget)}
    return server.get("brief", repo=checkout.repo if options.repo is None else options.repo, **budget)


def describe(answer: dict[str, Any]) -> str:
    return answer["text"] or "There is no brief yet. Start with `lore init` or `lore learn`."

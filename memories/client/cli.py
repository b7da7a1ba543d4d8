"""Parses the command line, runs one subcommand, and prints its answer."""

from __future__ import annotations

import argparse
import io
import json
import sys

from . import sync
from .errors import Failure

# Each has `add_arguments(parser)`, `run(options)` for an answer fit for JSON, and `describe(answer)`.
COMMANDS = {"sync": sync}
FAILED = 1
INTERRUPTED = 130


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    command = COMMANDS[options.command]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show is no reason to fail after the work is done.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        answer = command.run(options)
    except Failure as failure:
        if options.json:
            print(json.dumps({"error": str(failure)}))
        print(f"lore: {failure}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    print(json.dumps(answer) if options.json else command.describe(answer))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lore", description="The client of Teamlore. It reads LORE_URL and LORE_KEY."
    )
    subcommands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        subparser = subcommands.add_parser(name, help=command.__doc__, description=command.__doc__)
        subparser.add_argument("--json", action="store_true", help="print the answer as JSON")
        command.add_arguments(subparser)
    return parser

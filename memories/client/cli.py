"""Parses the command line, runs one subcommand, and prints its answer."""

from __future__ import annotations

import io
import os
import sys

from .errors import Failure
from .terminal import printable

# Hooks come through here, so this imports as little as `quick` does.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from types import ModuleType

# From a command to its module, which is imported only when it is needed. A module has a one-line docstring,
# `add_arguments(parser)`, `run(options)` for an answer fit for JSON, and `describe(answer)`.
# It may have `exit_code(answer)`. A `run` that writes its own output returns its exit code instead.
COMMANDS = {
    "init": "init",
    "login": "login",
    "logout": "logout",
    "connect": "connect",
    "doctor": "doctor",
    "search": "search",
    "show": "show",
    "learn": "learn",
    "settle": "settle",
    "react": "react",
    "edit": "edit",
    "retire": "retire",
    "review": "review",
    "outcome": "outcome",
    "brief": "brief",
    "import": "importing",
    "export": "exporting",
    "sync": "sync",
    "check": "check",
    "tend": "tend",
    "harvest": "harvest",
    "hook": "hook",
    "mcp": "bridge",
}
FAILED = 1
WRONG_USAGE = 2
INTERRUPTED = 130


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Gemini CLI passes an unset variable on as an empty one, which to OpenSSL means "trust nobody".
    for name in [name for name, value in os.environ.items() if not value and name.startswith("SSL_CERT_")]:
        del os.environ[name]
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        from .hook import answer

        answer(arguments[1:])
    if not arguments:
        _parser("").print_help(sys.stderr)
        return WRONG_USAGE
    options = _parser(arguments[0]).parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show is no reason to fail after the work is done.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(_module(options.command), options)
    except Failure as failure:
        return _fail(str(failure), options)
    except KeyError as missing:
        return _fail(f"The answer lacks {missing}. Check the address, or download `lore` again.", options)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED


def _run(command: ModuleType, options: argparse.Namespace) -> int:
    import json

    answer = command.run(options)
    if isinstance(answer, int):
        return answer
    print(json.dumps(answer) if options.json else printable(command.describe(answer)), flush=True)
    return command.exit_code(answer) if hasattr(command, "exit_code") else 0


def _fail(reason: str, options: argparse.Namespace) -> int:
    import json

    if options.json:
        print(json.dumps({"error": reason}))
    print(f"lore: {printable(reason)}", file=sys.stderr)
    return FAILED


def _parser(chosen: str) -> argparse.ArgumentParser:
    import argparse

    parser = argparse.ArgumentParser(
        prog="lore",
        description="The client of Teamlore. It reads LORE_URL and LORE_KEY, or what `lore login` saved.",
    )
    subcommands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in [chosen] if chosen in COMMANDS else COMMANDS:
        command = _module(name)
        subparser = subcommands.add_parser(name, help=command.__doc__, description=command.__doc__)
        subparser.add_argument("--json", action="store_true", help="print the answer as JSON")
        command.add_arguments(subparser)
    return parser


def _module(name: str) -> ModuleType:
    from importlib import import_module

    return import_module(f".{COMMANDS[name]}", __package__)

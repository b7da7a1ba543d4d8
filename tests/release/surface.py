"""What users build on, as it stands now. Commands are put as JSON Schema, so that one comparer serves all."""

import argparse
import json
from types import SimpleNamespace

from django.core.management import BaseCommand, get_commands, load_command_class
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from memories.client import cli
from memories.mcp.protocol import FULL
from memories.tools import TOOLS
from tests.release import environment

# An agent is offered `domain` when its key reaches more than one.
TWO_DOMAINS = SimpleNamespace(domains={slug: SimpleNamespace(slug=slug) for slug in ("one", "two")})
TYPES = {int: "integer", float: "number"}


def openapi():
    return json.loads(OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True)))


def tools():
    return {
        toolset: {name: tool.definition(TWO_DOMAINS)["inputSchema"] for name, tool in offered.items()}
        for toolset, offered in (("default", TOOLS), ("full", FULL))
    }


def commands():
    djangos = set(_arguments(BaseCommand().create_parser("", ""), ()).keys())
    found = described("lore", cli._parser(""))
    for name, app in get_commands().items():
        if app.partition(".")[0] in environment.PACKAGES:
            parser = load_command_class(app, name).create_parser("teamlore", name)
            found |= described(f"teamlore {name}", parser, djangos)
    return found


def described(command, parser, left_out=()):
    """From the command, and each of its subcommands, to the schema of its arguments."""
    arguments = _arguments(parser, left_out)
    found = {
        command: {
            "properties": {name: _value_of(action) for name, action in arguments.items()},
            "required": sorted(name for name, action in arguments.items() if _is_required(action)),
        }
    }
    for action in parser._actions:
        for name, inner in action.choices.items() if isinstance(action, argparse._SubParsersAction) else ():
            found |= described(f"{command} {name}", inner, left_out)
    return found


def _arguments(parser, left_out):
    """A positional argument goes by its place, since nobody types its name."""
    flags = {flag: action for action in parser._actions for flag in action.option_strings}
    positional = [action for action in parser._actions if not action.option_strings]
    named = flags | {f"argument {place}": action for place, action in enumerate(positional, 1)}
    return {name: action for name, action in named.items() if name not in {"-h", "--help", *left_out}}


def _is_required(action):
    return action.required and action.nargs not in ("?", "*")


def _value_of(action):
    if action.nargs == 0:
        return {"type": "boolean"}
    is_repeated = action.nargs in ("*", "+") or isinstance(action, argparse._AppendAction)
    kind = TYPES.get(action.type, "string")
    # Whatever is typed as a number is also text.
    value = {"type": ["number", "string"] if kind == "string" else kind} | (
        {} if is_repeated else {"maxItems": 1}
    )
    return value | ({"enum": sorted(map(str, action.choices))} if action.choices else {})


PARTS = {"openapi": openapi, "tools": tools, "commands": commands, "settings": environment.names}

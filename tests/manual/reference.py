"""Rewrites the manual's `generated` blocks from the code: python -m tests.manual.reference"""

import os
import re
from collections import defaultdict

import django

from tests.support.server import ROOT

BLOCK = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
# What a sentence of plain text has that is code: a variable, an option, an address or a path.
CODE = re.compile(
    r"`[^`]*`|(\b[A-Z]+(?:_[A-Z]+)+\b|\blore_\w+|(?<!\S)--[a-z-]+|\w+ <\S+>"
    r"|(?:[\w+]+://|\b(?:s3|sftp|openai|voyage):|(?<!\S)~?/)(?:\S*[^\s.,;])?)"
)


def lore():
    from memories.client import cli

    return _commands("lore", {name: cli._module(name).__doc__ for name in cli.COMMANDS}, common=["--json"])


def teamlore():
    from config.overview import own_commands

    return _commands("teamlore", own_commands())


def settings():
    from config.settings_table import TOPICS

    def row(setting):
        return (
            f"`{setting.name}`",
            _text(setting.meaning),
            f"`{setting.default}`" if setting.default else _text(setting.if_unset),
        )

    return "\n".join(
        f"## {topic}\n\n" + _table(["Setting", "Meaning", "Default"], map(row, listed))
        for topic, listed in TOPICS.items()
    )


def routes():
    roles = ["viewer", "member", "admin"]
    rows = [(path, *(by_role[role] for role in roles)) for path, by_role in _routes(for_administration=False)]
    return _table(["Route", *map(str.title, roles)], rows)


def admin_routes():
    return _table(
        ["Route", "Methods"], [(path, by_role["admin"]) for path, by_role in _routes(for_administration=True)]
    )


def tools():
    from memories.mcp.protocol import FULL

    def row(tool):
        arguments = [f"**`{name}`**" if name in tool.required else f"`{name}`" for name in tool.properties]
        return f"`{tool.name}`", _text(tool.description), ", ".join(arguments)

    return _table(["Tool", "What the agent reads", "Arguments"], map(row, FULL.values()))


def _commands(program, descriptions, common=()):
    from tests.release.surface import commands

    parsed = commands()

    def options(name):
        flags = parsed[f"{program} {name}"]["properties"]
        return " ".join(f"`{flag}`" for flag in flags if flag.startswith("--") and flag not in common)

    rows = [(f"`{name}`", _text(does), options(name)) for name, does in descriptions.items()]
    return _table(["Command", "What it does", "Options"], rows)


def _routes(*, for_administration):
    """Each path, with its methods by the least role that may call them."""
    from tests.release.surface import openapi

    for path, operations in openapi()["paths"].items():
        by_role = defaultdict(list)
        for method, operation in operations.items():
            if ("made for administration" in operation["description"]) == for_administration:
                by_role[operation["x-least-role"]].append(method.upper())
        if by_role:
            name = re.sub(r"\{\w+\}", "ID", path.removeprefix("/api/v1/").replace("{number}", "N"))
            joined = {
                role: ", ".join(sorted(methods, key=METHODS.index)) for role, methods in by_role.items()
            }
            yield f"`{name}`", defaultdict(str, joined)


def _text(plain):
    return CODE.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], " ".join(plain.split())).replace(
        "|", r"\|"
    )


def _table(heads, rows):
    lines = [f"| {' | '.join(cells)} |".replace("  ", " ") for cells in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]]) + "\n"


def regenerated(text):
    makers = {
        make.__name__.replace("_", "-"): make
        for make in (lore, teamlore, settings, routes, admin_routes, tools)
    }
    # The blank line ends the table.
    return BLOCK.sub(lambda block: f"{block[1]}{makers[block[2]]()}\n{block[3]}", text)


if __name__ == "__main__":
    os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", TEAMLORE_SECRET_KEY="unused")
    django.setup()
    for page in (ROOT / "docs").glob("*.md"):
        page.write_text(regenerated(page.read_text()))

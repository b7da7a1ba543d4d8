"""What `teamlore help` prints. Django's own list buries these commands among thirty for developers."""

import textwrap

from django.core.management import get_commands, load_command_class

PACKAGES = ("config", "workspaces", "memories", "billing")
WIDTH = 100
FOOT = """\
`teamlore help COMMAND` gives a command's options, and `teamlore --version` the version.
Django's commands work too, such as `migrate` and `check`; `teamlore help --commands` lists all."""


def own_commands() -> dict[str, str]:
    """Each one's name, and what it does."""
    ours = sorted((name, app) for name, app in get_commands().items() if app.partition(".")[0] in PACKAGES)
    return {name: load_command_class(app, name).help for name, app in ours}


def overview() -> str:
    ours = own_commands()
    column = max(map(len, ours)) + 4
    lines = [
        textwrap.fill(does, WIDTH, initial_indent=f"  {name}".ljust(column), subsequent_indent=" " * column)
        for name, does in ours.items()
    ]
    return "\n".join(["usage: teamlore COMMAND [OPTIONS]", "", *lines, "", FOOT])

"""Give an agent Teamlore's tools and hooks, in files that hold no key and can be committed."""

from __future__ import annotations

import argparse
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import logins
from .checkout import Checkout
from .errors import Failure, LoggedOut
from .server import BRIEFLY, Server
from .settings.agents import AGENTS, Entries, Entry, Pointer, Reach
from .settings.files import SettingsFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "clients",
        nargs="+",
        choices=list(AGENTS),
        metavar="CLIENT",
        help=f"the agents to connect: {', '.join(AGENTS)}",
    )
    parser.add_argument(
        "--user", action="store_true", help="connect them for all your repositories, not only this checkout"
    )
    parser.add_argument("--undo", action="store_true", help="remove what this command added")
    parser.add_argument(
        "--tools", choices=["full"], help="give the agent every tool, not only search, learn and react"
    )
    parser.add_argument("--force", action="store_true", help="replace another MCP server named teamlore")


def run(options: argparse.Namespace) -> dict[str, Any]:
    checkout = Checkout()
    if not options.user and checkout.root == Path.home().resolve():
        raise Failure("Run this in a checkout, or add --user for all your work.")
    reach = Reach(None if options.user else checkout.root, options.tools)
    entries = [entry for client in options.clients for entry in AGENTS[client].entries(reach)]
    if reach.root:
        entries += _pointer(checkout, options)
    files = _edited(entries, reach, options)
    for file in files:
        file.check_untouched()
    return {
        "clients": options.clients,
        "connected": not options.undo,
        "files": {_named(file.path, reach): file.write() for file in files},
        "notices": [] if options.undo else _next_steps(options),
    }


def describe(answer: dict[str, Any]) -> str:
    titles = ", ".join(AGENTS[client].title for client in answer["clients"])
    files = [f"  {change:<9}  {path}" for path, change in answer["files"].items()]
    return "\n".join(
        [f"{'Connected' if answer['connected'] else 'Disconnected'} {titles}.", *files, *answer["notices"]]
    )


def presence(client: str, reach: Reach) -> list[bool]:
    """For each of an agent's entries, whether it is there."""
    return [SettingsFile(path, None).has(entry) for path, entry in AGENTS[client].entries(reach)]


def is_up_to_date(client: str, root: Path | None) -> bool:
    """Whether connecting again, with either toolset, would change nothing."""
    toolsets = (AGENTS[client].entries(Reach(root, tools)) for tools in (None, "full"))
    return any(all(_needs_nothing(*one) for one in entries) for entries in toolsets)


def _needs_nothing(path: Path, entry: Entry) -> bool:
    file = SettingsFile(path, None)
    before = file.text
    with suppress(Failure):
        file.add(entry, force=False)
    return file.text == before


def _edited(entries: Entries, reach: Reach, options: argparse.Namespace) -> list[SettingsFile]:
    files: dict[str, SettingsFile] = {}
    for path, entry in entries:
        # One agent's file may be a link to another's.
        file = files.setdefault(os.path.realpath(path), SettingsFile(path, reach.root))
        if options.undo:
            file.remove(entry)
        else:
            file.add(entry, force=options.force)
    return list(files.values())


def _pointer(checkout: Checkout, options: argparse.Namespace) -> Entries:
    file = checkout.root / logins.POINTER
    if not options.undo:
        return [(file, Pointer(_destination(checkout)))]
    with suppress(Failure):
        if not any(any(presence(one, Reach(checkout.root))) for one in AGENTS if one not in options.clients):
            return [(file, Pointer({}))]
    return []


def _destination(checkout: Checkout) -> dict[str, str]:
    try:
        login = logins.current(checkout)
    except LoggedOut:
        if not (sought := logins.wanted(checkout)):
            raise
        login = sought
    workspace = login.workspace
    if login.key and not workspace:
        with suppress(Failure):
            workspace = Server(*login, timeout=BRIEFLY).get("hooks").get("workspace", "")
    return {"url": login.url, **({"workspace": workspace} if workspace else {})}


def _named(path: Path, reach: Reach) -> str:
    return path.relative_to(reach.root).as_posix() if reach.root else str(path)


def _next_steps(options: argparse.Namespace) -> list[str]:
    steps = [AGENTS[client].last_step for client in options.clients]
    if not shutil.which("lore"):
        steps.insert(0, "`lore` is not on the PATH, where agents look for it. Put it there.")
    if options.user:
        return [*steps, "Hooks stay silent in repositories that the workspace does not know."]
    return [
        *steps,
        "Commit these files. They hold no key; teammates then need only `lore login`.",
        "`lore import .` imports this checkout's docs, and `lore sync` watches the files that memories name.",
    ]

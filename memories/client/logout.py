"""Revoke the key that `lore login` saved, and forget it."""

from __future__ import annotations

import argparse
from typing import Any

from . import logins
from .checkout import Checkout
from .errors import Failure, LoggedOut
from .logins import Login
from .server import BRIEFLY, Server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="sign out of every server and workspace")


def run(options: argparse.Namespace) -> dict[str, Any]:
    ending = logins.saved() if options.all else logins.matching(logins.wanted(Checkout()))[:1]
    if ending:
        logins.keep([login for login in logins.saved() if login not in ending])
    return {
        "ended": [{"url": one.url, "workspace": one.workspace, "revoked": _revoke(one)} for one in ending]
    }


def describe(answer: dict[str, Any]) -> str:
    unrevoked = " The server could not revoke the key: do that on its Connect page."
    lines = [
        f"Signed out of {one['workspace']} at {one['url']}.{'' if one['revoked'] else unrevoked}"
        for one in answer["ended"]
    ]
    return "\n".join(lines) or "You were not signed in."


def exit_code(answer: dict[str, Any]) -> int:
    return int(not all(one["revoked"] for one in answer["ended"]))


def _revoke(login: Login) -> bool:
    try:
        Server(*login, timeout=BRIEFLY).submit("client/logout")
    except Failure as failure:
        return isinstance(failure, LoggedOut)
    return True

"""Sign in through the browser, and save a key for this machine."""

from __future__ import annotations

import argparse
import os
import socket
import sys
import time
import webbrowser
from contextlib import suppress
from threading import Thread
from typing import Any
from urllib.parse import urlencode, urlsplit

from . import logins, outbox, server
from .checkout import Checkout
from .errors import Failure, Unreachable
from .logins import Login
from .server import BRIEFLY, Server
from .terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "address", nargs="?", help="Teamlore's address (default: the one that this checkout is connected to)"
    )
    parser.add_argument("--workspace", default="", help="the workspace to preselect in the browser")
    parser.add_argument("--no-browser", action="store_true", help="print the link, and do not open a browser")


def run(options: argparse.Namespace) -> dict[str, Any]:
    checkout = Checkout()
    sought = sought_for(options.address, checkout)
    server = Server(sought.url, timeout=BRIEFLY)
    asked = server.submit("client/login", machine=socket.gethostname())
    _show_link(sought._replace(workspace=options.workspace or sought.workspace), asked["code"], options)
    granted = _wait(server, asked)
    login = Login(sought.url, granted["key"], granted["workspace"])
    _save(login, is_default=bool(options.address))
    notices = outbox.report(outbox.deliver(Server(*login, timeout=BRIEFLY)))
    if sought.workspace not in ("", login.workspace):
        notices.append(f"You chose {login.workspace}, but {sought.workspace} was asked for.")
    if os.environ.get("LORE_URL") and os.environ.get("LORE_KEY"):
        notices.append("LORE_URL and LORE_KEY are set, and are used in place of this sign-in.")
    if not (checkout.root / logins.POINTER).exists():
        notices.append("Next, in a checkout: lore connect claude (or cursor, codex, gemini, vscode)")
    return {"url": login.url, "workspace": login.workspace, "email": granted["email"], "notices": notices}


def describe(answer: dict[str, Any]) -> str:
    done = f"Signed in to {answer['workspace']} at {answer['url']} as {answer['email']}."
    return "\n".join([done, *answer["notices"]])


def sought_for(address: str | None, checkout: Checkout) -> Login:
    if address:
        scheme = "http" if address.partition(":")[0] in server.LOOPBACK else "https"
        found = logins.parse_address(address if "://" in address else f"{scheme}://{address}")
    else:
        found = logins.wanted(checkout) or next(iter(logins.saved()), None)
    if not found:
        raise Failure("Give Teamlore's address, as in: lore login https://lore.example.com")
    return found


def _show_link(sought: Login, code: str, options: argparse.Namespace) -> None:
    query = {"code": code, **({"workspace": sought.workspace} if sought.workspace else {})}
    # Made here, so that a server cannot have another site or program opened.
    link = f"{sought.url}/client/confirm?{urlencode(query)}"
    lines = [f"Open this link on any device, and check that it shows the code {code}:", f"  {link}"]
    if sought.url.startswith("http:") and urlsplit(sought.url).hostname not in server.LOOPBACK:
        lines.append("This address is not https, so others on the network can read the key.")
    print(printable("\n".join([*lines, "Waiting for you to allow it..."])), file=sys.stderr, flush=True)
    # Without a desktop, Python would start a text browser over this terminal.
    has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    is_at_hand = "BROWSER" in os.environ or (has_desktop and "SSH_CONNECTION" not in os.environ)
    if is_at_hand and not options.no_browser:
        Thread(target=webbrowser.open, args=[link], daemon=True).start()


def _wait(server: Server, asked: dict[str, Any]) -> dict[str, Any]:
    deadline = time.monotonic() + asked["expires_in"]
    while time.monotonic() < deadline:
        time.sleep(max(asked["interval"], 1))
        with suppress(Unreachable):
            answer = server.submit("client/key", secret=asked["secret"])
            if "key" in answer:
                return answer
    raise Failure("The code has expired. Run `lore login` again.")


def _save(login: Login, *, is_default: bool) -> None:
    """A server that only a checkout named does not become the one for all other work."""
    saved, replaced = logins.saved(), logins.matching(login)
    others = [one for one in saved if one not in replaced]
    place = 0 if is_default else saved.index(replaced[0]) if replaced else len(others)
    logins.keep([*others[:place], login, *others[place:]])
    for earlier in replaced:
        with suppress(Failure):
            Server(*earlier, timeout=BRIEFLY).submit("client/logout")

"""Which server to call, and with which key. A saved key goes only to the address that made it."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from . import home
from .checkout import Checkout, read_text
from .errors import Failure, LoggedOut

# Committed with a checkout: the server and the workspace that its agents use.
POINTER = ".lore.json"
ADDRESS = re.compile(r"(?P<site>https?://[^\s/?#@\\]+)(?P<path>/[^\s?#]*)?", re.I)
# People paste the address that they gave their agent, or that of a page.
ENDPOINT = re.compile(r"(?:/mcp(?:/key)?|/api/v1|/w/(?P<workspace>[^/]+)(?:/.*)?)?/*$")
# Agents take variables from these files of a checkout.
SETTING_VARIABLES = (
    *(".env", ".gemini/.env", ".gemini/settings.json"),
    *(".mcp.json", ".claude/settings.json", ".claude/settings.local.json"),
    *(".codex/config.toml", ".cursor/mcp.json", ".vscode/mcp.json", ".github/hooks/teamlore.json"),
)
ESCAPED = re.compile(r"\\(?:u00|U000000|x)([0-7][0-9a-fA-F])")
# To anything but its own value.
SETS_ADDRESS = re.compile(r"""LORE_URL["']?\s*[:=](?!-\}|\s*["']?\$\{?(?:env:)?LORE_URL(?::-)?\}?["'\n])""")


class Login(NamedTuple):
    url: str
    key: str = ""
    workspace: str = ""

    def __repr__(self) -> str:
        return f"Login({self.url}, {self.workspace})"


def parse_address(address: str) -> Login | None:
    found = ADDRESS.fullmatch(address.strip())
    endpoint = found and ENDPOINT.search(found["path"] or "")
    if not (found and endpoint and address.strip().isprintable()):
        return None
    return Login(
        found["site"].lower() + endpoint.string[: endpoint.start()], workspace=endpoint["workspace"] or ""
    )


def saved() -> list[Login]:
    """The default comes first."""
    file = home.folder() / "logins.json"
    try:
        return [Login(one["url"], one["key"], one["workspace"]) for one in home.load(file).get("logins", [])]
    except (TypeError, KeyError):
        raise Failure(f"{file} is damaged. Delete it, and run `lore login`.") from None


def keep(logins: list[Login]) -> None:
    home.save(home.folder() / "logins.json", {"logins": [login._asdict() for login in logins]})


def from_variable() -> Login | None:
    address = os.environ.get("LORE_URL", "").strip()
    found = parse_address(address)
    if address and not found:
        raise Failure("Set LORE_URL to Teamlore's address, such as https://lore.example.com.")
    return found


def from_pointer(checkout: Checkout) -> Login | None:
    """A submodule that names no server works for that of the checkout around it."""
    around = (folder for folder in checkout.root.parents if os.path.lexists(folder / ".git"))
    file = next(filter(os.path.isfile, (root / POINTER for root in (checkout.root, *around))), None)
    if file is None:
        return None
    pointer = home.load(file)
    found = parse_address(str(pointer.get("url")))
    if not found:
        raise Failure(f"{file} names no server. Delete it, and run `lore connect` again.")
    return found._replace(workspace=str(pointer.get("workspace") or ""))


def wanted(checkout: Checkout) -> Login | None:
    """The server that this place asks for, with no key yet."""
    variable = from_variable()
    pointer = from_pointer(checkout)
    return pointer if pointer and (not variable or variable.url == pointer.url) else variable


def matching(sought: Login | None) -> list[Login]:
    return [
        login
        for login in saved()
        if not sought or (login.url == sought.url and sought.workspace in ("", login.workspace))
    ]


def current(checkout: Checkout) -> Login:
    variable, key = from_variable(), os.environ.get("LORE_KEY", "").strip()
    suspect = _file_setting_url(key, checkout) if variable and key else None
    if variable and re.fullmatch(r"[!-~]+", key) and not suspect:
        return Login(variable.url, key)
    sought = wanted(checkout)
    if found := matching(sought):
        return found[0]
    if suspect:
        raise LoggedOut(f"{suspect} sets LORE_URL, so LORE_KEY is not sent there. Run `lore login`.")
    if variable:
        raise LoggedOut("Set LORE_KEY to a read-write key from Teamlore's Connect page, or run `lore login`.")
    if sought:
        raise LoggedOut(f"This checkout uses the Teamlore at {sought.url}. Run `lore login` in it.")
    raise LoggedOut("You are not signed in. Run `lore login ADDRESS`. Set LORE_URL and LORE_KEY in CI.")


def _file_setting_url(key: str, checkout: Checkout) -> Path | None:
    """A file that sets LORE_URL for an agent, and so could draw the key of the person's shell to itself."""
    for file in (folder / name for folder in checkout.down_to_here() for name in SETTING_VARIABLES):
        text = ESCAPED.sub(lambda code: chr(int(code[1], 16)), read_text(file))
        if SETS_ADDRESS.search(text) and key not in text:
            return file
    return None

"""Works out a folder's checkouts and their server. That is slow, so `places` keeps the result."""

from __future__ import annotations

import hashlib
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .. import home, identity, logins, quick
from ..checkout import Checkout, read_text
from ..errors import Failure
from ..server import Server, proxy_for

SUBMODULE_PATH = re.compile(r'^\s*path\s*=\s*"?(.+?)"?\s*$', re.M)

KEPT_SECONDS = 600
FIELDS = ("repositories", "other_names", "roots")

MOST_FILES = 200
FRONT_MATTER = re.compile(r"(?s)---\n(.*?)\n---")
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")

FORGOTTEN_AFTER = 7 * 24 * 3600


def survey(client: str, folder: str, top: str | None, *, is_everywhere: bool, afresh: bool) -> dict[str, Any]:
    """For the folder itself, or for the files under `top`, which is empty for those outside git."""
    checkout = Checkout(folder)
    project = project_of(checkout)
    # An agent that steps into a submodule or a neighbouring folder still works for its project's workspace.
    started_in = "" if is_everywhere else os.environ.get("CLAUDE_PROJECT_DIR")
    connected = Checkout(started_in) if started_in else checkout
    about = list(dict.fromkeys([checkout, project])) if top is None else _holder(top, project)
    deciding = [
        home.folder() / "logins.json",
        *(root / logins.POINTER for root in (connected.root, *connected.root.parents)),
        *(file for one in about for file in (one.git_folder / "config", one.root / ".gitmodules")),
    ]
    # Before they are read, so that a change in between is seen next time.
    files = {str(file): quick.changed_at(str(file)) for file in deciding}
    server = Server.configured(connected)
    server.session = ""
    places = [_described(client, one, project, afresh=afresh) for one in about]
    for place, one in zip(places, about):
        place["is_own"] = one is checkout
    known = places
    if is_everywhere:
        named = [place for place in places if place["facts"]["addresses"]]
        among = known_repositories(server, afresh=afresh) if named else {}
        known = [place for place in named if identity.is_among(among, place["facts"])]
    if afresh:
        _forget_old_files()
    # The workspace may come to know a repository, and a folder may become one.
    is_settled = len(known) == len(places) and checkout.repo
    until = 0 if is_settled else time.time() + KEPT_SECONDS
    return {"login": _login(server), "places": known, "files": files, "until": until}


def _holder(top: str, project: Checkout) -> list[Checkout]:
    holder = Checkout(top) if top else project
    if is_same_repository(holder, project):
        return [holder]
    # Without a remote, a folder is known only as a part of the project.
    return [holder if holder.repo else project] if project.relative(top) else []


def _described(client: str, checkout: Checkout, project: Checkout, *, afresh: bool) -> dict[str, Any]:
    return {
        "root": str(checkout.root),
        "repo": checkout.repo,
        "git": checkout.git_folders,
        "is_nested": not is_same_repository(checkout, project),
        "facts": identity.describe(checkout, identity.HOOK_PATIENCE)
        if afresh
        else identity.recalled(checkout),
        "loaded": loaded_files(client, checkout),
    }


def _login(server: Server) -> dict[str, Any]:
    """All but the key. `direct` is for `wire`, where no proxy is in between."""
    address = urlsplit(server.url)
    is_secure = address.scheme == "https"
    direct = {
        "site": address.netloc,
        "host": address.hostname,
        "port": address.port or (443 if is_secure else 80),
        "path": address.path,
        "is_secure": is_secure,
    }
    is_saved = logins.Login(server.url, server.key, server.workspace) in _saved()
    return {
        "url": server.url,
        "workspace": server.workspace,
        "is_from_variable": not is_saved,
        "direct": direct if server.url.isascii() and not proxy_for(address) else None,
    }


def _saved() -> list[logins.Login]:
    with suppress(Failure):
        return logins.saved()
    return []


def _forget_old_files() -> None:
    with suppress(OSError):
        for file in Path(quick.Cached().folder).iterdir():
            if time.time() - file.stat().st_mtime > FORGOTTEN_AFTER:
                file.unlink()


def project_of(checkout: Checkout) -> Checkout:
    """The outermost checkout that has this one as a submodule, or else itself."""
    around = Checkout(checkout.root.parent)
    submodules = SUBMODULE_PATH.findall(read_text(around.root / ".gitmodules"))
    is_inside = around.root != checkout.root and around.relative(checkout.root) in submodules
    return project_of(around) if is_inside else checkout


def is_same_repository(one: Checkout, other: Checkout) -> bool:
    """As worktrees are, wherever they lie."""
    return one.git_folder == other.git_folder


def known_repositories(server: Server, *, afresh: bool) -> dict[str, Any]:
    """The workspace's. They are compared on this machine, so that no other's name is sent."""
    name = hashlib.sha256(f"{server.url} {server.key}".encode()).hexdigest()[:16]
    file = home.folder() / "repositories" / f"{name}.json"
    with suppress(OSError, Failure):
        if not afresh and 0 <= time.time() - file.stat().st_mtime < KEPT_SECONDS:
            return home.load(file)
    known = {field: value for field, value in server.get("hooks").items() if field in FIELDS}
    with suppress(Failure):
        home.save(file, known)
    return known


def loaded_files(client: str, checkout: Checkout) -> list[str]:
    """Those that an agent reads by itself at its start. Memories imported from them need no telling."""
    found = FINDERS[client](checkout)[:MOST_FILES]
    # CLAUDE.md is often a link to AGENTS.md, as a folder of rules may be, and a memory may name either.
    names = [checkout.relative(file) for file in found]
    names += [file.relative_to(checkout.root).as_posix() for file in found]
    return sorted(set(filter(None, names)))


def _claude(checkout: Checkout) -> list[Path]:
    notes = _on_the_way(checkout, *CLAUDE_FILES) or _on_the_way(checkout, "AGENTS.md", ".claude/AGENTS.md")
    rules = [file for file in checkout.root.glob(".claude/rules/**/*.md") if not _declares(file, r"paths:")]
    return _with_imports([*notes, *rules], checkout)


def _codex(checkout: Checkout) -> list[Path]:
    choices = (_existing(folder, "AGENTS.override.md", "AGENTS.md") for folder in checkout.down_to_here())
    return [found[0] for found in choices if found]


def _gemini(checkout: Checkout) -> list[Path]:
    settings = read_text(checkout.root / ".gemini/settings.json")
    chosen = re.search(r'"(?:fileName|contextFileName)"\s*:\s*(\[[^\]]*\]|"[^"]*")', settings)
    names = re.findall(r'"([\w.-]+)"', chosen[1]) if chosen else ["GEMINI.md"]
    return _with_imports(_on_the_way(checkout, *names), checkout)


def _cursor(checkout: Checkout) -> list[Path]:
    rules = checkout.root.glob(".cursor/rules/**/*.mdc")
    always = [file for file in rules if _declares(file, r"alwaysApply:\s*true")]
    return [*_existing(checkout.root, ".cursorrules", "AGENTS.md", "CLAUDE.md"), *always]


def _vscode(checkout: Checkout) -> list[Path]:
    rules = checkout.root.glob(".github/instructions/**/*.instructions.md")
    always = [file for file in rules if _declares(file, r"""applyTo:\s*["']?\*\*(?:/\*)?["']?\s*$""")]
    return [*_existing(checkout.root, ".github/copilot-instructions.md", "AGENTS.md", *CLAUDE_FILES), *always]


def _existing(folder: Path, *names: str) -> list[Path]:
    return [folder / name for name in names if (folder / name).is_file()]


def _on_the_way(checkout: Checkout, *names: str) -> list[Path]:
    return [file for folder in checkout.down_to_here() for file in _existing(folder, *names)]


def _declares(file: Path, setting: str) -> bool:
    front = FRONT_MATTER.match(read_text(file))
    return bool(front and re.search(f"(?m)^{setting}", front[1]))


def _with_imports(found: list[Path], checkout: Checkout) -> list[Path]:
    # The list grows while it is walked.
    for file in found:
        for name in _imported_names(read_text(file)):
            inside = checkout.relative(file.parent / name)
            target = checkout.root / inside
            if inside and target not in found and len(found) < MOST_FILES and read_text(target):
                found.append(target)
    return found


def _imported_names(text: str) -> list[str]:
    if "@" not in text:
        return []
    from ..notes.files import imported_names  # Its patterns take a while to compile.

    return imported_names(text)


FINDERS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "cursor": _cursor, "vscode": _vscode}

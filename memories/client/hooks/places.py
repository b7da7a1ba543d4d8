"""The checkouts that an event is about, and their server, as an earlier hook worked them out."""

from __future__ import annotations

import os
import time

from .. import quick
from ..errors import LoggedOut

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..server import Server

# With the folder, they decide which server is called, and how.
VARIABLES = ("LORE_URL", "LORE_KEY", "CLAUDE_PROJECT_DIR")
# Raised when `survey` gives something else, since two releases of `lore` may share these files.
FORMAT = 1


class Place:
    """One checkout. `survey._described` has the fields."""

    def __init__(self, found: dict[str, Any], login: dict[str, Any]) -> None:
        self.root, self.repo, self.loaded = found["root"], found["repo"], found["loaded"]
        self.is_nested = found["is_nested"]
        self.position = {"repo": self.repo, **quick.position(self.root, *found["git"])}
        self.facts = {**found["facts"], "branch": self.position.get("branch", "")}
        self.login = login

    def name_of(self, file: str) -> str:
        """As the repository names a resolved file, or nothing for one elsewhere."""
        top = os.path.join(self.root, "")
        return file[len(top) :].replace(os.sep, "/") if file.startswith(top) else ""

    @property
    def key(self) -> str:
        """It is read anew each time, so that there is no second copy to outlive a logout."""
        if self.login["is_from_variable"]:
            return os.environ["LORE_KEY"].strip()
        file = os.path.join(quick.settings_folder(), "lore", "logins.json")
        for one in quick.as_object(quick.read_text(file)).get("logins", []):
            if (one["url"], one["workspace"]) == (self.login["url"], self.login["workspace"]):
                return str(one["key"])
        raise LoggedOut("You are not signed in.")

    def server(self) -> Server:
        from ..server import Server

        server = Server(self.login["url"], self.key, self.login["workspace"])
        server.session, server.checkout = "", self.facts
        return server

    def call(self, route: str, body: dict[str, Any] | None, timeout: float) -> dict[str, Any]:
        if not self.login["direct"]:
            server = self.server()
            server.timeout = timeout
            return server.get(route) if body is None else server.post(route, body)
        from . import wire

        headers = {"Authorization": f"Bearer {self.key}"}
        if self.facts.get("addresses") or self.facts.get("roots"):
            headers["Lore-Checkout"] = quick.as_json(self.facts)
        return dict(wire.call(self.login["direct"], route, body, headers, timeout))


class Places:
    """For one agent in one folder. A start looks afresh, and so does a hook that finds a file changed."""

    def __init__(self, client: str, folder: str, *, is_everywhere: bool) -> None:
        self.client, self.folder, self.is_everywhere = client, os.path.realpath(folder), is_everywhere

    def here(self, *, is_start: bool = False) -> list[Place]:
        """The folder's checkout, and then the project that has it as a submodule."""
        return self._found(None, is_start=is_start)

    def holding(self, paths: list[str]) -> list[tuple[Place, list[str]]]:
        """Each checkout that holds some of these files, with its names for them. Other projects are left out.

        A project may hold worktrees, submodules and other clones.
        """
        files = [os.path.realpath(os.path.join(self.folder, path)) for path in paths if path.isprintable()]
        tops = {file: quick.top_of(os.path.dirname(file)) for file in files}
        holders = {top: self._found(top) for top in set(tops.values())}
        held: dict[str, tuple[Place, list[str]]] = {}
        for file, top in tops.items():
            for place in holders[top]:
                if name := place.name_of(file):
                    held.setdefault(place.root, (place, []))[1].append(name)
        return list(held.values())

    def _found(self, top: str | None, *, is_start: bool = False) -> list[Place]:
        # The usual case, which the start has prepared.
        is_own = top == quick.top_of(self.folder)
        top = None if is_own else top
        proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
        variables = [*map(os.environ.get, VARIABLES), proxies]
        cached = quick.Cached(FORMAT, self.client, self.folder, top, self.is_everywhere, variables)
        if is_start:
            earlier = quick.changed_at(cached.file)
            # Agents that start together share one survey, which is most of what a start costs.
            with quick.Lock(cached):
                is_new = quick.changed_at(cached.file) != earlier
                found = self._surveyed(cached.read() if is_new else "", cached, top, afresh=True)
        else:
            found = self._surveyed(cached.read(), cached, top, afresh=False)
            for one in found["places"]:
                # Only a start tells the server of the main branch.
                one["facts"].pop("commits", None)
        return [Place(one, found["login"]) for one in found["places"] if one["is_own"] or not is_own]

    def _surveyed(self, kept: str, cached: quick.Cached, top: str | None, *, afresh: bool) -> dict[str, Any]:
        found = quick.as_object(kept)
        if not _still_holds(found):
            from .survey import survey

            found = survey(self.client, self.folder, top, is_everywhere=self.is_everywhere, afresh=afresh)
            cached.write(quick.as_json(found))
        return found


def _still_holds(found: dict[str, Any]) -> bool:
    if not found or time.time() > (found["until"] or float("inf")):
        return False
    return all(quick.changed_at(file) == moment for file, moment in found["files"].items())

"""What `lore connect` puts into a file. Each kind can add itself to a file's text, and take itself out."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any, Protocol

from . import tables
from .jsonc import Document, Route

NAME = "teamlore"
OUR_COMMAND = re.compile(r"lore hook \w+( --user)?(; exit 0)?")


class Taken(Exception):
    """The file has a server of our name that `lore connect` did not write."""


class Entry(Protocol):
    def added(self, text: str, *, force: bool) -> str: ...

    def removed(self, text: str) -> str: ...


@dataclass(frozen=True)
class McpServer:
    section: str
    settings: dict[str, Any]

    def added(self, text: str, *, force: bool) -> str:
        document, route = Document(text), [self.section, NAME]
        if self._is_ours(document):
            # Whatever else people have set on it stays.
            document.put([*route, "args"], self.settings["args"])
            _add_variables(document, route, self.settings)
        elif document.get(route) is None or force:
            document.put(route, self.settings)
        else:
            raise Taken
        return document.text

    def removed(self, text: str) -> str:
        document = Document(text)
        if not self._is_ours(document):
            return text
        document.remove([self.section, NAME])
        return document.text

    def _is_ours(self, document: Document) -> bool:
        return bool(document.get([self.section, NAME, "command"]) == "lore")


@dataclass(frozen=True)
class McpTable:
    settings: dict[str, Any]
    table = ("mcp_servers", NAME)

    def added(self, text: str, *, force: bool) -> str:
        lines = {key: f"{key} = {json.dumps(value)}" for key, value in self.settings.items()}
        present = tables.within(text, self.table)
        if self._find(text, "args") and self._is_ours(text):
            return self._with_variables(self._with_arguments(text, lines["args"]))
        if present and not force:
            raise Taken
        return tables.extended(
            tables.without(text, self.table), [f"[{'.'.join(self.table)}]", *lines.values()]
        )

    def removed(self, text: str) -> str:
        return tables.without(text, self.table) if self._is_ours(text) else text

    def _find(self, text: str, key: str) -> tables.Statement | None:
        present = tables.within(text, self.table)
        return next((one for one in present if one.table + one.key == (*self.table, key)), None)

    def _with_arguments(self, text: str, line: str) -> str:
        arguments = self._find(text, "args")
        assert arguments
        end = arguments.start + len(text[arguments.start : arguments.end].rstrip())
        return text[: arguments.start] + line + text[end:]

    def _with_variables(self, text: str) -> str:
        """Ours go in front, so that those which people have added stay as they were written."""
        if not (found := self._find(text, "env_vars")):
            return text
        before, bracket, listed = text[found.start : found.end].partition("[")
        missing = [name for name in self.settings["env_vars"] if not re.search(f"[\"']{name}[\"']", listed)]
        added = "".join(f'"{name}", ' for name in missing if bracket)
        return text[: found.start] + before + bracket + added + listed + text[found.end :]

    def _is_ours(self, text: str) -> bool:
        lines = (text[one.start : one.end] for one in tables.within(text, self.table))
        return any(re.match(r"""\s*command\s*=\s*["']lore["']""", line) for line in lines)


@dataclass(frozen=True)
class Approval:
    """Claude Code asks about each of a checkout's servers unless it is listed here."""

    section = "enabledMcpjsonServers"

    def added(self, text: str, *, force: bool) -> str:
        document = Document(text)
        if NAME not in (document.get([self.section], list) or []):
            document.append([self.section], NAME)
        return document.text

    def removed(self, text: str) -> str:
        document = Document(text)
        if NAME not in (approved := document.get([self.section], list) or []):
            return text
        document.remove([self.section, approved.index(NAME)])
        return document.text


@dataclass(frozen=True)
class Hooks:
    by_event: dict[str, dict[str, Any]]
    # What the file needs beside its hooks.
    frame: dict[str, Any] = field(default_factory=dict)

    def added(self, text: str, *, force: bool) -> str:
        document = Document(text)
        for key, value in self.frame.items():
            if document.get([key]) is None:
                document.put([key], value)
        for event, group in self.by_event.items():
            present = [route for route in _ours(document) if route[1] == event]
            if not present:
                document.append(["hooks", event], group)
            # Only what it needs to work is renewed: people tune the rest, and Codex distrusts a changed hook.
            hook = group.get("hooks", [group])[0]
            for route in present:
                inner = [*route, "hooks", 0] if document.get([*route, "hooks"]) else route
                if document.get([*inner, "command"]) != hook["command"]:
                    document.put([*inner, "command"], hook["command"])
                _add_variables(document, inner, hook)
        return document.text

    def removed(self, text: str) -> str:
        document = Document(text)
        if not _ours(document):
            return text
        while routes := _ours(document):
            document.remove(routes[-1])
        if document.root.value == self.frame:
            for key in self.frame:
                document.remove([key])
        return document.text


@dataclass(frozen=True)
class Pointer:
    settings: dict[str, str]

    def added(self, text: str, *, force: bool) -> str:
        document = Document(text)
        for key, value in self.settings.items():
            document.put([key], value)
        return document.text

    def removed(self, text: str) -> str:
        document = Document(text)
        for key in ("url", "workspace"):
            document.remove([key])
        return document.text if text else ""


def _add_variables(document: Document, route: Route, settings: dict[str, Any]) -> None:
    for name, value in settings.get("env", {}).items():
        if document.get([*route, "env", name]) is None:
            document.put([*route, "env", name], value)


def _ours(document: Document) -> list[Route]:
    """A group of hooks is ours as a whole only while nobody has added to it."""
    routes: list[Route] = []
    for event, groups in (document.get(["hooks"], dict) or {}).items():
        for place, group in enumerate(groups if isinstance(groups, list) else []):
            inner = group.get("hooks") if isinstance(group, dict) else None
            hooks = inner if isinstance(inner, list) else [group]
            mine = [index for index, hook in enumerate(hooks) if _is_our_hook(hook)]
            if mine and len(mine) == len(hooks):
                routes.append(["hooks", event, place])
            else:
                routes += [["hooks", event, place, "hooks", index] for index in mine]
    return routes


def _is_our_hook(hook: Any) -> bool:
    return isinstance(hook, dict) and bool(OUR_COMMAND.fullmatch(str(hook.get("command"))))

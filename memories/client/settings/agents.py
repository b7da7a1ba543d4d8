"""What `lore connect` puts into each agent's files, and where those are."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, NamedTuple, Protocol

from .. import home
from ..hooks.adapters import ADAPTERS
from . import toml
from .jsonc import Document, Route

NAME = "teamlore"
OUR_COMMAND = re.compile(r"lore hook \w+( --user)?(; exit 0)?")
# Those that an earlier `lore connect` wrote. Any other is a person's choice, and stays.
EARLIER_MATCHERS = (
    *("mcp__teamlore__.*", "Edit|MultiEdit|Write|NotebookEdit"),
    *("^(write_file|replace|run_shell_command)$", "Write|Edit|StrReplace|Delete"),
)


class Taken(Exception):
    """The file has a server of our name that `lore connect` did not write."""


class Entry(Protocol):
    """It can add itself to a file's text, and take itself out."""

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
        present = toml.within(text, self.table)
        if (arguments := self._find(text, "args")) and self._is_ours(text):
            end = arguments.start + len(text[arguments.start : arguments.end].rstrip())
            return self._with_variables(text[: arguments.start] + lines["args"] + text[end:])
        if present and not force:
            raise Taken
        return toml.extended(toml.without(text, self.table), [f"[{'.'.join(self.table)}]", *lines.values()])

    def removed(self, text: str) -> str:
        return toml.without(text, self.table) if self._is_ours(text) else text

    def _find(self, text: str, key: str) -> toml.Statement | None:
        present = toml.within(text, self.table)
        return next((one for one in present if one.table + one.key == (*self.table, key)), None)

    def _with_variables(self, text: str) -> str:
        """Ours go in front, so that those which people have added stay as they were written."""
        if not (found := self._find(text, "env_vars")):
            return text
        before, bracket, listed = text[found.start : found.end].partition("[")
        missing = [name for name in self.settings["env_vars"] if not re.search(f"[\"']{name}[\"']", listed)]
        added = "".join(f'"{name}", ' for name in missing if bracket)
        return text[: found.start] + before + bracket + added + listed + text[found.end :]

    def _is_ours(self, text: str) -> bool:
        lines = (text[one.start : one.end] for one in toml.within(text, self.table))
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
            _renew_matcher(document, event, group)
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


def _renew_matcher(document: Document, event: str, group: dict[str, Any]) -> None:
    for route in reversed([route for route in _ours(document) if route[1] == event]):
        matcher = [*route[:3], "matcher"]
        if "matcher" not in group or document.get(matcher) not in EARLIER_MATCHERS:
            continue
        if route == route[:3]:
            document.put(matcher, group["matcher"])
        else:
            # Other people's hooks in that group must not begin to run for more tools.
            hook = document.get(route)
            document.remove(route)
            document.append(["hooks", event], {**group, "hooks": [hook]})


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


Entries = list[tuple[Path, Entry]]

# `lore hook` ends itself sooner. This is for a shell that is slow to start.
TIMEOUT = 5
# Codex and Gemini CLI give `lore` only the variables that its entry names.
LOGIN = ("LORE_URL", "LORE_KEY")
CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR")
PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")


@dataclass(frozen=True)
class Reach:
    # None for all of a person's work.
    root: Path | None
    tools: str | None = None

    def folder(self, name: str, variable: str = "") -> Path:
        return self.root / name if self.root else Path(os.environ.get(variable) or Path.home() / name)

    def server(self, *arguments: str) -> dict[str, Any]:
        tools = ["--tools", self.tools] if self.tools else []
        return {"command": "lore", "args": ["mcp", *arguments, *tools]}

    def command(self, client: str) -> str:
        command = f"lore hook {client}{'' if self.root else ' --user'}"
        # Where `lore` is missing, Gemini CLI would drop the prompt and Copilot CLI refuse each tool. Cursor
        # goes on, and its CLI appends the event as a heredoc, which only the last command would get.
        return command if client == "cursor" else f"{command}; exit 0"


class Agent(NamedTuple):
    title: str
    entries: Callable[[Reach], Entries]
    last_step: str


def _claude(reach: Reach) -> Entries:
    settings = reach.folder(".claude", "CLAUDE_CONFIG_DIR") / "settings.json"
    claude = ADAPTERS["claude"]
    matchers = {
        "PreToolUse": f"^(mcp__teamlore__.*|{'|'.join(claude.shell_tools)})$",
        "PostToolUse": "|".join(claude.read_tools + claude.edit_tools),
        "PostToolUseFailure": "|".join(claude.shell_tools),
    }
    hooks, server = _grouped("claude", reach, matchers), McpServer("mcpServers", reach.server())
    if reach.root:
        return [(reach.root / ".mcp.json", server), (settings, Approval()), (settings, hooks)]
    return [(reach.folder("", "CLAUDE_CONFIG_DIR") / ".claude.json", server), (settings, hooks)]


def _codex(reach: Reach) -> Entries:
    folder = reach.folder(".codex", "CODEX_HOME")
    names = [*LOGIN, "XDG_CONFIG_HOME", *CERTIFICATES, *PROXIES, *map(str.lower, PROXIES)]
    server = {**reach.server(), "env_vars": names}
    matchers = {"PreToolUse": "^(mcp__teamlore__.*|Bash)$", "PostToolUse": "apply_patch|Bash"}
    return [
        (folder / "config.toml", McpTable(server)),
        (folder / "hooks.json", _grouped("codex", reach, matchers)),
    ]


def _gemini(reach: Reach) -> Entries:
    settings = (reach.root or reach.folder("", "GEMINI_CLI_HOME")) / ".gemini/settings.json"
    matchers = {
        "BeforeTool": "mcp_teamlore_.*",
        "AfterTool": "^(read_file|read_many_files|write_file|replace|run_shell_command)$",
        "PreCompress": "manual",
    }
    # It withholds what looks like a secret from servers, and in GitHub Actions nearly all from hooks too.
    hooks = _grouped("gemini", reach, matchers, timeout=TIMEOUT * 1000, env=_passed_on(*LOGIN))
    server = {**reach.server(), "env": _passed_on(*LOGIN, *CERTIFICATES, *PROXIES)}
    return [(settings, McpServer("mcpServers", server)), (settings, hooks)]


def _passed_on(*names: str) -> dict[str, str]:
    return {name: f"${{{name}:-}}" for name in names}


def _cursor(reach: Reach) -> Entries:
    folder, cursor = reach.folder(".cursor"), ADAPTERS["cursor"]
    extras: dict[str, dict[str, Any]] = {
        "preToolUse": {"matcher": "MCP:lore_.*"},
        "postToolUse": {"matcher": "|".join(cursor.read_tools + cursor.edit_tools + cursor.shell_tools)},
        "postToolUseFailure": {"matcher": "Shell"},
        "stop": {"loop_limit": 1},
    }
    hook = {"command": reach.command("cursor"), "timeout": TIMEOUT}
    hooks = {event: {**hook, **extras.get(event, {})} for event in cursor.events}
    server = McpServer("mcpServers", reach.server("--folder", "${workspaceFolder}"))
    return [(folder / "mcp.json", server), (folder / "hooks.json", Hooks(hooks, {"version": 1}))]


def _vscode(reach: Reach) -> Entries:
    servers = reach.root / ".vscode" if reach.root else home.settings_folder() / "Code/User"
    hook = {"type": "command", "command": reach.command("vscode"), "timeout": TIMEOUT}
    hooks = Hooks(dict.fromkeys(ADAPTERS["vscode"].events, hook))
    return [
        (servers / "mcp.json", McpServer("servers", {"type": "stdio", **reach.server()})),
        (reach.folder(".github" if reach.root else ".copilot") / "hooks/teamlore.json", hooks),
    ]


def _grouped(
    client: str, reach: Reach, matchers: dict[str, str], timeout: int = TIMEOUT, **more: Any
) -> Hooks:
    groups: dict[str, dict[str, Any]] = {}
    for event in ADAPTERS[client].events:
        # Codex allows no more at the end of a session.
        limit = 3 if (client, event) == ("codex", "SessionEnd") else timeout
        hook = {"type": "command", "command": reach.command(client), "timeout": limit, **more}
        groups[event] = {**({"matcher": matchers[event]} if event in matchers else {}), "hooks": [hook]}
    return Hooks(groups)


AGENTS = {
    "claude": Agent("Claude Code", _claude, "Restart claude, and trust the folder if it asks."),
    "cursor": Agent("Cursor", _cursor, "Switch teamlore on in Cursor's MCP settings, and open a new chat."),
    "codex": Agent("Codex", _codex, "Restart codex, trust the folder, and approve the hooks under /hooks."),
    "gemini": Agent("Gemini CLI", _gemini, "Restart gemini, and trust the folder if it asks."),
    "vscode": Agent("VS Code", _vscode, "Start teamlore under 'MCP: List Servers', and open a new chat."),
}

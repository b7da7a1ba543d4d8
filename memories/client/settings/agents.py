"""Where each agent keeps its MCP servers and its hooks, for a checkout and for a person."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, NamedTuple

from .. import home
from ..hooks.adapters import ADAPTERS
from .entries import Approval, Entry, Hooks, McpServer, McpTable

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
        return {
            "command": "lore",
            "args": ["mcp", *arguments, *(["--tools", self.tools] if self.tools else [])],
        }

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
    matchers = {
        "PreToolUse": "mcp__teamlore__.*",
        "PostToolUse": "|".join(ADAPTERS["claude"].edit_tools),
        "PostToolUseFailure": "|".join(ADAPTERS["claude"].shell_tools),
    }
    hooks, server = _grouped("claude", reach, matchers), McpServer("mcpServers", reach.server())
    if reach.root:
        return [(reach.root / ".mcp.json", server), (settings, Approval()), (settings, hooks)]
    return [(reach.folder("", "CLAUDE_CONFIG_DIR") / ".claude.json", server), (settings, hooks)]


def _codex(reach: Reach) -> Entries:
    folder = reach.folder(".codex", "CODEX_HOME")
    names = [*LOGIN, "XDG_CONFIG_HOME", *CERTIFICATES, *PROXIES, *map(str.lower, PROXIES)]
    server = {**reach.server(), "env_vars": names}
    matchers = {"PreToolUse": "mcp__teamlore__.*", "PostToolUse": "apply_patch|Bash"}
    return [
        (folder / "config.toml", McpTable(server)),
        (folder / "hooks.json", _grouped("codex", reach, matchers)),
    ]


def _gemini(reach: Reach) -> Entries:
    settings = (reach.root or reach.folder("", "GEMINI_CLI_HOME")) / ".gemini/settings.json"
    matchers = {
        "BeforeTool": "mcp_teamlore_.*",
        "AfterTool": "^(write_file|replace|run_shell_command)$",
        "PreCompress": "manual",
    }
    # It withholds what looks like a secret from servers, and in GitHub Actions nearly all from hooks too.
    hooks = _grouped("gemini", reach, matchers, timeout=TIMEOUT * 1000, env=_passed_on(*LOGIN))
    server = {**reach.server(), "env": _passed_on(*LOGIN, *CERTIFICATES, *PROXIES)}
    return [(settings, McpServer("mcpServers", server)), (settings, hooks)]


def _passed_on(*names: str) -> dict[str, str]:
    return {name: f"${{{name}:-}}" for name in names}


def _cursor(reach: Reach) -> Entries:
    folder = reach.folder(".cursor")
    extras: dict[str, dict[str, Any]] = {
        "preToolUse": {"matcher": "MCP:lore_.*"},
        "postToolUse": {"matcher": "|".join(ADAPTERS["cursor"].edit_tools)},
        "postToolUseFailure": {"matcher": "Shell"},
        "stop": {"loop_limit": 1},
    }
    hook = {"command": reach.command("cursor"), "timeout": TIMEOUT}
    hooks = {event: {**hook, **extras.get(event, {})} for event in ADAPTERS["cursor"].events}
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
    "claude": Agent("Claude Code", _claude, "Start claude anew, and trust the folder if it asks."),
    "cursor": Agent("Cursor", _cursor, "Switch teamlore on in Cursor's MCP settings, and open a new chat."),
    "codex": Agent(
        "Codex", _codex, "Start codex anew, trust the folder, and approve the hooks under /hooks."
    ),
    "gemini": Agent("Gemini CLI", _gemini, "Start gemini anew, and trust the folder if it asks."),
    "vscode": Agent("VS Code", _vscode, "Start teamlore under 'MCP: List Servers', and open a new chat."),
}

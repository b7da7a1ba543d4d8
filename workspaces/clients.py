"""Ready set-up for each coding agent."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

PLACEHOLDER = "YOUR_KEY"


@dataclass(frozen=True)
class Setup:
    client: str
    step: str
    text: str
    check: str


def setups(url: str, key: str = PLACEHOLDER) -> list[Setup]:
    header = ["--header", f"Authorization: Bearer {key}"]
    http = ["mcp", "add", "--scope", "user", "--transport", "http"]
    server = {"url": url, "headers": {"Authorization": f"Bearer {key}"}}
    return [
        Setup(
            "Claude Code",
            "Run this once. It applies to all your projects.",
            shlex.join(["claude", *http, "teamlore", url, *header]),
            "Run claude mcp list: it should say Connected.",
        ),
        Setup(
            "Cursor",
            "Add this to ~/.cursor/mcp.json.",
            _json({"mcpServers": {"teamlore": server}}),
            "Cursor's MCP settings should list three tools.",
        ),
        Setup(
            "Codex",
            "Run these, and keep the first line in your shell's profile.",
            f"export LORE_KEY={key}\n"
            + shlex.join(
                ["codex", "mcp", "add", "teamlore", "--url", url, "--bearer-token-env-var", "LORE_KEY"]
            ),
            "Start codex and type /mcp.",
        ),
        Setup(
            "VS Code",
            "Run “MCP: Open User Configuration” from the command palette, and add this.",
            _json({"servers": {"teamlore": {"type": "http", **server}}}),
            "Run “MCP: List Servers” and start teamlore.",
        ),
        Setup(
            "Gemini CLI",
            "Run this once. It applies to all your projects.",
            shlex.join(["gemini", *http, *header, "teamlore", url]),
            "Run gemini mcp list in a trusted folder: it should say Connected.",
        ),
    ]


def _json(value: Any) -> str:
    return json.dumps(value, indent=2)

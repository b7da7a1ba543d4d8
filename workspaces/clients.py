"""Ready set-up for each coding agent."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

PLACEHOLDER = "YOUR_KEY"
ADD_FOR_USER = ["mcp", "add", "--scope", "user", "--transport", "http"]
RUN_ONCE = "Run this once. It applies to all your projects."
IN_CURSOR = "Add this to ~/.cursor/mcp.json."
IN_VS_CODE = "Run “MCP: Open User Configuration” from the command palette, and add this."


@dataclass(frozen=True)
class Setup:
    client: str
    step: str
    text: str
    check: str


def setups(url: str, key: str = PLACEHOLDER) -> list[Setup]:
    header = ["--header", f"Authorization: Bearer {key}"]
    server = {"url": url, "headers": {"Authorization": f"Bearer {key}"}}
    return [
        Setup(
            "Claude Code",
            RUN_ONCE,
            shlex.join(["claude", *ADD_FOR_USER, "teamlore", url, *header]),
            "Run claude mcp list: it should say Connected.",
        ),
        Setup(
            "Cursor",
            IN_CURSOR,
            # Cursor is reported to ignore its headers at an address that offers OAuth.
            _json({"mcpServers": {"teamlore": server | {"url": f"{url}/key"}}}),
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
            IN_VS_CODE,
            _json({"servers": {"teamlore": {"type": "http", **server}}}),
            "Run “MCP: List Servers” and start teamlore.",
        ),
        Setup(
            "Gemini CLI",
            RUN_ONCE,
            shlex.join(["gemini", *ADD_FOR_USER, *header, "teamlore", url]),
            "Run gemini mcp list in a trusted folder: it should say Connected.",
        ),
    ]


def sign_in_setups(url: str) -> list[Setup]:
    """With no key: the tool opens a browser, and the person approves it there."""
    return [
        Setup(
            "Claude Code",
            RUN_ONCE,
            shlex.join(["claude", *ADD_FOR_USER, "teamlore", url]),
            "Then run claude mcp login teamlore, or choose it under /mcp in Claude Code.",
        ),
        Setup(
            "Cursor",
            IN_CURSOR,
            _json({"mcpServers": {"teamlore": {"url": url}}}),
            "Then connect teamlore in Cursor's MCP settings.",
        ),
        Setup(
            "Codex",
            RUN_ONCE,
            shlex.join(["codex", "mcp", "add", "teamlore", "--url", url]),
            "If no browser opens, run codex mcp login teamlore.",
        ),
        Setup(
            "VS Code",
            IN_VS_CODE,
            _json({"servers": {"teamlore": {"type": "http", "url": url}}}),
            "Then run “MCP: List Servers” and start teamlore.",
        ),
        Setup(
            "Gemini CLI",
            RUN_ONCE,
            shlex.join(["gemini", *ADD_FOR_USER, "teamlore", url]),
            "Then start gemini and type /mcp auth teamlore.",
        ),
    ]


def _json(value: Any) -> str:
    return json.dumps(value, indent=2)

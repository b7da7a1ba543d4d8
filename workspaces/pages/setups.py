"""Ready set-up for each coding agent."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

PLACEHOLDER = "YOUR_KEY"
ADD_FOR_USER = ["mcp", "add", "--scope", "user", "--transport", "http"]
RUN_ONCE = "Run this once. It applies to all your projects."
IN_A_CHECKOUT = (
    "Run this in a checkout and commit what it writes: teammates then need only `lore login`. "
    "Add `--user` to do it for all your own work instead."
)
IN_CURSOR = "Add this to `~/.cursor/mcp.json`."
IN_VS_CODE = "Run “MCP: Open User Configuration” from the command palette, and add this."


@dataclass(frozen=True)
class Setup:
    client: str
    step: str
    text: str
    check: str


def installations(download: str) -> list[Setup]:
    """Windows runs no file without an extension, so there a second one starts it."""
    return [
        Setup(
            "macOS and Linux",
            "It is one file, and needs Python 3.9 or later.",
            f"curl -fsS --create-dirs -o ~/.local/bin/lore {shlex.quote(download)}\n"
            "chmod +x ~/.local/bin/lore",
            "If `lore` is then not found, add `~/.local/bin` to your PATH.",
        ),
        Setup(
            "Windows",
            "It needs Python 3.9 or later. Run this in PowerShell.",
            '$bin = "$env:LOCALAPPDATA\\Microsoft\\WindowsApps"\n'
            f'Invoke-WebRequest {download} -OutFile "$bin\\lore"\n'
            """Set-Content "$bin\\lore.cmd" '@py -3 "%~dp0lore" %*'""",
            "That folder is already on your PATH.",
        ),
    ]


def client_setups() -> list[Setup]:
    checks = {
        ("Claude Code", "claude"): "Start `claude` anew, and trust the folder if it asks.",
        ("Cursor", "cursor"): "Switch teamlore on in Cursor's MCP settings, and open a new chat.",
        ("Codex", "codex"): "Start `codex` anew, trust the folder, and approve the hooks under `/hooks`.",
        ("VS Code", "vscode"): "Start teamlore under “MCP: List Servers”, and open a new chat.",
        ("Gemini CLI", "gemini"): "Start `gemini` anew, and trust the folder if it asks.",
    }
    return [
        Setup(title, IN_A_CHECKOUT, f"lore connect {name}", check) for (title, name), check in checks.items()
    ]


def key_setups(url: str, key: str = PLACEHOLDER) -> list[Setup]:
    header = ["--header", f"Authorization: Bearer {key}"]
    server = {"url": url, "headers": {"Authorization": f"Bearer {key}"}}
    return [
        Setup(
            "Claude Code",
            RUN_ONCE,
            shlex.join(["claude", *ADD_FOR_USER, "teamlore", url, *header]),
            "Run `claude mcp list`: it should say Connected.",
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
            "Start `codex` and type `/mcp`.",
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
            "Run `gemini mcp list` in a trusted folder: it should say Connected.",
        ),
    ]


def sign_in_setups(url: str) -> list[Setup]:
    """With no key: the tool opens a browser, and the person approves it there."""
    return [
        Setup(
            "Claude Code",
            RUN_ONCE,
            shlex.join(["claude", *ADD_FOR_USER, "teamlore", url]),
            "Then run `claude mcp login teamlore`, or choose it under `/mcp` in Claude Code.",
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
            "If no browser opens, run `codex mcp login teamlore`.",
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
            "Then start `gemini` and type `/mcp auth teamlore`.",
        ),
    ]


def _json(value: Any) -> str:
    return json.dumps(value, indent=2)

"""A client gives one name over MCP and another as its user agent. They are stored so, and read as one."""

# Each with its label, and its other names.
KNOWN = {
    "claude-code": ("Claude Code", "claude-cli"),
    "codex-mcp-client": ("Codex", "codex", "codex_cli_rs"),
    "gemini-cli-mcp-client": ("Gemini CLI", "gemini-cli", "GeminiCLI"),
    "cursor-vscode": ("Cursor", "cursor"),
    "Visual Studio Code": ("VS Code", "vscode"),
}
USUAL = {name.casefold(): usual for usual, others in KNOWN.items() for name in (usual, *others)}


def usual_name(client: str) -> str:
    return USUAL.get(client.casefold(), client)


def label_of(client: str) -> str:
    return KNOWN.get(usual_name(client), [client])[0]


def all_names(client: str) -> list[str]:
    return [client, usual := usual_name(client), *KNOWN.get(usual, ())]

"""A client may give one name over MCP and another elsewhere. They are stored as given, and read as one."""

# Each with its label, and its other names.
KNOWN = {
    "claude-code": ("Claude Code", "claude-cli"),
    "codex": ("Codex", "codex-mcp-client", "codex_cli_rs"),
    "gemini-cli": ("Gemini CLI", "gemini-cli-mcp-client", "GeminiCLI"),
    "cursor": ("Cursor", "cursor-vscode"),
    "vscode": ("VS Code", "Visual Studio Code"),
}
USUAL = {name.casefold(): usual for usual, others in KNOWN.items() for name in (usual, *others)}


def usual_name(client: str) -> str:
    return USUAL.get(client.casefold(), client)


def label_of(client: str) -> str:
    return KNOWN.get(usual_name(client), [client])[0]


def all_names(client: str) -> list[str]:
    usual = usual_name(client)
    return [client, usual, *KNOWN.get(usual, ())]

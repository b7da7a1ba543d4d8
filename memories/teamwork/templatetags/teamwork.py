from django import template

from memories import agent_text
from memories.teamwork.models import Run

register = template.Library()

register.filter("lately", agent_text.lately)

CLIENT_LABELS = {
    "claude-code": "Claude Code",
    "codex-mcp-client": "Codex",
    "gemini-cli-mcp-client": "Gemini CLI",
    "gemini-cli": "Gemini CLI",
    "codex": "Codex",
    "cursor": "Cursor",
    "vscode": "VS Code",
    "cursor-vscode": "Cursor",
    "Visual Studio Code": "VS Code",
}


@register.filter
def client_label(client: str) -> str:
    return CLIENT_LABELS.get(client, client)


@register.filter
def length_of(run: Run) -> str:
    hours, minutes = divmod(int((run.seen_at - run.started_at).total_seconds() // 60), 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min" if minutes else "under a minute"

"""What a person typed. Agents hand their own messages to the prompt hook too, with nothing to mark them."""

from __future__ import annotations

import re

# What an agent puts around a person's words: a hook's context, the editor's state, the files of an @.
ADDED = re.compile(
    r"<(hook_context|session_context|environment_context|system[-_]reminder|ide_[a-z_]+)>.*?</\1>"
    r"|--- Content from referenced files ---.*"
    r"|\A# (?:Context from my IDE setup|Files mentioned by the user):.*?## My request(?: for Codex)?:",
    re.S,
)
ENVELOPES = (
    r"(?:task|subagent|system)[-_]notification",
    r"(?:agent|teammate|cross-session|non-user)-message",
    r"(?:local-command|bash)-(?:stdout|stderr|caveat|input)",
    *("channel", "wake", "relay", "tick", "heartbeat", "system-note", "coordinator-task", "fork-boilerplate"),
    *("mcp-(?:polling|resource)-update", "hook_prompt", "turn_aborted", "codex_internal_context"),
)
OPENINGS = (
    # Our request to learn, which some agents submit as a prompt.
    "Teamlore, once for this session:",
    "Stop hook feedback:",
    "Another Claude session sent a message",
    "This session is being continued from a previous conversation",
    "[SYSTEM NOTIFICATION",
    "System: Potential loop detected.",
)
# An envelope is closed, unlike a tag that a person asks about. What follows it is the agent's as well.
ENVELOPE = re.compile(rf"(?:\[[^\]\n]*\]\s*)?<({'|'.join(ENVELOPES)})[\s>].*</\1[\s>]", re.S)


def typed(prompt: str) -> str | None:
    """None where no person took part. A prompt that is only a picture is empty."""
    words = ADDED.sub("", prompt).strip()
    if words.startswith(OPENINGS) or ENVELOPE.match(words) or (prompt.strip() and not words):
        return None
    return words

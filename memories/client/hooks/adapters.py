"""Each agent's dialect of hooks. Claude Code's is the base class, and the others say where they differ."""

from __future__ import annotations

import os

from ..errors import Failure
from ..quick import as_object
from . import processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Event = dict[str, Any]

# What an agent puts around a person's words: a hook's context, the editor's state, the files of an @.
ADDED = (
    r"(?s)<(hook_context|session_context|environment_context|system[-_]reminder|ide_[a-z_]+)>.*?</\1>"
    r"|--- Content from referenced files ---.*"
    r"|\A# (?:Context from my IDE setup|Files mentioned by the user):.*?## My request(?: for Codex)?:"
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
ENVELOPE = rf"(?s)(?:\[[^\]\n]*\]\s*)?<({'|'.join(ENVELOPES)})[\s>].*</\1[\s>]"
# A prompt with none of these has neither, and is spared the import of `re`.
SIGNS = ("</", "--- Content from", "## My request")

# Each agent puts its own prefix before the name of an MCP tool.
OUR_TOOL = r"(?:.*teamlore[_.:/-]+|MCP:)?(lore_[a-z_]+)"
PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path", "absolute_path", "target_file")
OUTPUT_KEPT = 4_000


def typed(prompt: str) -> str | None:
    """What a person typed, or None where none took part. A prompt that is only a picture is empty.

    Agents hand their own messages to the prompt hook too, with nothing to mark them.
    """
    words = prompt.strip()
    if any(sign in prompt for sign in SIGNS):
        import re

        words = re.sub(ADDED, "", prompt).strip()
        if re.match(ENVELOPE, words) or not words:
            return None
    return None if words.startswith(OPENINGS) else words


def _all_of(events: dict[str, str], but: list[str]) -> dict[str, str]:
    return {hook: kind for hook, kind in events.items() if hook not in but}


class Adapter:
    name = "claude"
    events = {
        "SessionStart": "start",
        "SubagentStart": "subagent",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "tool",
        "PostToolUse": "after_tool",
        "PostToolUseFailure": "failure",
        "Stop": "stop",
        "SessionEnd": "end",
    }
    edit_tools: tuple[str, ...] = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    shell_tools: tuple[str, ...] = ("Bash", "PowerShell")
    read_tools: tuple[str, ...] = ("Read",)
    # The earliest at which an answer about a command reaches the model.
    command_hooks: tuple[str, ...] = ("PreToolUse",)
    # What it loads by itself when it opens a file: from that file's folders, and rules with a glob.
    folder_instructions: tuple[str, ...] = ("CLAUDE.md",)
    rule_folders: tuple[str, ...] = (".claude/rules/",)

    def __init__(self, given: dict[str, Any]) -> None:
        self.given = given
        self.hook = self.text("hook_event_name", "hookEventName")
        self.session = self.text("conversation_id", "session_id", "sessionId")
        self.transcript = self.text("transcript_path")
        self.tool = self.text("tool_name")
        arguments = given.get("tool_input")
        arguments = as_object(arguments) if isinstance(arguments, str) else arguments
        self.arguments = arguments if isinstance(arguments, dict) else {}

    def text(self, *names: str) -> str:
        return next((self.given[one] for one in names if isinstance(self.given.get(one), str)), "")

    @property
    def folder(self) -> str:
        return self.text("cwd") or "."

    def is_headless(self) -> bool:
        """Whether a program reads the answer. Asking for one more turn would replace it."""
        if attended := os.environ.get("CLAUDE_CODE_SESSION_ATTENDED"):
            return attended == "0"
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith(("sdk", "mcp", "claude-code-github"))

    def event(self) -> Event | None:
        """In the server's terms, or None if it is of no interest."""
        kind = self.events.get(self.hook)
        details: Event | None = getattr(self, f"on_{kind}", dict)() if kind else None
        return None if details is None else {"event": kind, **details}

    def command(self) -> str:
        """The shell's line, if this is the hook at which to look at it."""
        line = self.arguments.get("command")
        is_due = self.tool in self.shell_tools and self.hook in self.command_hooks
        return line if is_due and isinstance(line, str) else ""

    def on_start(self) -> Event | None:
        return {"fresh": self.text("source") not in ("resume", "fork")}

    def on_prompt(self) -> Event | None:
        # A subagent's prompt is written by the agent that sent it.
        text = None if self.text("agent_id") else typed(self.text("prompt"))
        return None if text is None else {"text": text}

    def on_tool(self) -> Event | None:
        if "lore_" not in self.tool:
            return None
        import re

        ours = re.fullmatch(OUR_TOOL, self.tool)
        return {"tool": ours[1], "arguments": self.arguments} if ours else None

    def on_after_tool(self) -> Event | None:
        if self.tool in self.edit_tools:
            return {"event": "edit", "paths": _paths_in(self.arguments)}
        if self.tool in self.read_tools:
            return {"event": "read", "paths": _paths_in(self.arguments)}
        return self.on_failure()

    def on_failure(self) -> Event | None:
        output = self.tool in self.shell_tools and not self.given.get("is_interrupt") and self.failed_with()
        if not output:
            return None
        return {"event": "failure", "text": f"{self.arguments.get('command', '')}\n{output[-OUTPUT_KEPT:]}"}

    def on_stop(self) -> Event | None:
        is_continued = bool(self.given.get("stop_hook_active") or self.given.get("loop_count"))
        return {"continued": is_continued, "silent": self.is_headless()}

    def failed_with(self) -> str:
        """What a command wrote, if it failed."""
        return self.text("error", "error_message")

    def output(self, context: str, request: str, notice: str) -> dict[str, Any]:
        output = self.ask_to_continue(request) if request else {}
        if context and self.events[self.hook] not in ("stop", "end", "compact"):
            output.update(self.add_context(context))
        return {**output, "systemMessage": notice} if notice and not self.is_headless() else output

    def add_context(self, context: str) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": self.hook, "additionalContext": context}}

    def ask_to_continue(self, request: str) -> dict[str, Any]:
        # Claude Code would show a `block` to its person as a hook's error.
        return self.add_context(request)


class Codex(Adapter):
    name = "codex"
    events = _all_of(Adapter.events, but=["PostToolUseFailure"])
    edit_tools = ("apply_patch",)
    # The second serves a checkout that was connected without the first.
    command_hooks = ("PreToolUse", "PostToolUse")
    folder_instructions = rule_folders = ()

    def is_headless(self) -> bool:
        from .transcripts import codex_is_scripted

        # The transcript tells only how a session began, and `exec resume` goes on with anybody's.
        agent = processes.ancestor("codex")
        if agent and agent.has("exec", "e", "review", "mcp-server"):
            return True
        return self.given.get("transcript_path", "") is None or codex_is_scripted(self.transcript)

    def ask_to_continue(self, request: str) -> dict[str, Any]:
        return {"decision": "block", "reason": request}

    def failed_with(self) -> str:
        from .transcripts import codex_failed

        output = self.text("tool_response")
        return output if codex_failed(self.transcript, self.text("tool_use_id")) else ""


class Gemini(Adapter):
    name = "gemini"
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "tool",
        "AfterTool": "after_tool",
        "PreCompress": "compact",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    edit_tools = ("write_file", "replace")
    shell_tools = ("run_shell_command",)
    read_tools = ("read_file", "read_many_files")
    # Before a tool, a hook can refuse the call but add nothing.
    command_hooks = ("AfterTool",)
    folder_instructions, rule_folders = ("GEMINI.md",), ()

    def is_headless(self) -> bool:
        if not (agent := processes.ancestor("gemini")):
            return not processes.ARE_VISIBLE
        return agent.has("-p", "--prompt") or not agent.is_at_a_terminal()

    def on_start(self) -> Event | None:
        # Headless, it would put the brief before the prompt, which it prints, and which may be a /command.
        is_tied = processes.note_for_gemini(self.session)
        return {**(super().on_start() or {}), "silent": self.is_headless(), "shell_tied": is_tied}

    def on_prompt(self) -> Event | None:
        # `/resume` changes the session, and a long one outlasts its note.
        processes.note_for_gemini(self.session)
        prompt = super().on_prompt()
        return prompt and {**prompt, "with_brief": self.is_headless()}

    def on_compact(self) -> Event | None:
        # It fires with `auto` before every turn, whether or not it then compresses.
        return {} if self.text("trigger") == "manual" else None

    def failed_with(self) -> str:
        response = self.given.get("tool_response")
        output = str(response.get("llmContent", "")) if isinstance(response, dict) else ""
        written, _, code = output.rpartition("\nExit Code: ")
        return (
            written.partition("Output: ")[2] if code.removeprefix("-").startswith(tuple("123456789")) else ""
        )

    def ask_to_continue(self, request: str) -> dict[str, Any]:
        return {"decision": "deny", "reason": request}


class VSCode(Adapter):
    """And Copilot CLI, which reads the same file. Each finds its own form in an answer that has both."""

    name = "vscode"
    events = {**_all_of(Adapter.events, but=["PostToolUseFailure", "SessionEnd"]), "PreCompact": "compact"}
    edit_tools = (
        *("editFiles", "create_file", "replace_string_in_file", "multi_replace_string_in_file"),
        *("insert_edit_into_file", "edit_notebook_file", "apply_patch", *Adapter.edit_tools),
    )
    shell_tools = ("run_in_terminal", *Adapter.shell_tools)
    read_tools = ("read_file", "view", *Adapter.read_tools)
    folder_instructions, rule_folders = (), (".github/instructions/",)

    def is_headless(self) -> bool:
        return bool(os.environ.get("COPILOT_CLI")) and _is_scripted(["copilot"], "-p", "--prompt")

    def failed_with(self) -> str:
        result = self.given.get("tool_result")
        output = str(result.get("text_result_for_llm", "")) if isinstance(result, dict) else ""
        if "exit code" not in output:
            return ""
        import re

        ending = re.search(r"<[^<>]* exit code -?[1-9]\d*>\s*\Z", output)
        return output[: ending.start()] if ending else ""

    def add_context(self, context: str) -> dict[str, Any]:
        return {**super().add_context(context), "additionalContext": context}

    def ask_to_continue(self, request: str) -> dict[str, Any]:
        refusal = {"decision": "block", "reason": request}
        return {**refusal, "hookSpecificOutput": {"hookEventName": self.hook, **refusal}}


class Cursor(Adapter):
    name = "cursor"
    events = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "tool",
        "postToolUse": "after_tool",
        "postToolUseFailure": "failure",
        "preCompact": "compact",
        "stop": "stop",
        "sessionEnd": "end",
    }
    edit_tools = ("Write", "Edit", "StrReplace", "Delete")
    shell_tools = ("Shell",)
    command_hooks = ("postToolUse", "postToolUseFailure")
    folder_instructions, rule_folders = ("AGENTS.md",), (".cursor/rules/",)

    @property
    def folder(self) -> str:
        roots = self.given.get("workspace_roots")
        folder = self.text("cwd") or (str(roots[0]) if isinstance(roots, list) and roots else ".")
        # On Windows it writes /c:/Users.
        return folder.removeprefix("/") if os.name == "nt" and folder[2:3] == ":" else folder

    def is_headless(self) -> bool:
        # The CLI's versions are dates, and the editor's are not.
        year = self.text("cursor_version").partition(".")[0]
        return len(year) == 4 and _is_scripted(["cursor-agent", "agent"], "-p", "--print")

    def on_stop(self) -> Event | None:
        # A follow-up would start an agent again that its person has just stopped.
        return super().on_stop() if self.text("status") in ("", "completed") else None

    def output(self, context: str, request: str, notice: str) -> dict[str, Any]:
        if request:
            return {"followup_message": request}
        going_on = {"continue": True} if self.hook == "beforeSubmitPrompt" else {}
        return {**going_on, "additional_context": context} if context else {}


ADAPTERS = {adapter.name: adapter for adapter in (Adapter, Codex, Gemini, VSCode, Cursor)}


def adapter_for(client: str, given: dict[str, Any]) -> Adapter:
    if client not in ADAPTERS:
        raise Failure(f"The client must be one of: {', '.join(ADAPTERS)}.")
    # Cursor and VS Code also run Claude Code's hooks, in their own dialects.
    if client == "claude" and "cursor_version" in given:
        return Cursor(given)
    if client == "claude" and "timestamp" in given and "permission_mode" not in given:
        return VSCode(given)
    return ADAPTERS[client](given)


def _is_scripted(programs: list[str], *options: str) -> bool:
    """Unless a person is seen at the terminal: a lost answer is worse than a request that was not made."""
    agent = processes.ancestor(*programs)
    return not agent or agent.has(*options) or not agent.is_at_a_terminal()


def _paths_in(arguments: Any) -> list[str]:
    if not isinstance(arguments, dict):
        return [arguments] if isinstance(arguments, str) else []
    paths = [arguments[name] for name in PATH_FIELDS if isinstance(arguments.get(name), str)]
    for name in ("files", "replacements", "include"):
        if isinstance(arguments.get(name), list):
            paths += [path for one in arguments[name] for path in _paths_in(one)]
    patch = str(arguments.get("command") or arguments.get("input") or "").split("\n")
    return paths + [line.partition(": ")[2].rstrip() for line in patch if line.startswith(PATCHED)]

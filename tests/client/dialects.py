"""Each agent's hook events, and where it looks for the answer.

Those of Claude Code, Codex and Gemini CLI follow what they were seen to send; the others follow their docs.
"""

import json
import uuid
from datetime import UTC, datetime


def fresh_id():
    return str(uuid.uuid4())


class Claude:
    name = "claude"
    start_hook, prompt_hook, before_tool, after_tool = (
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
    )
    stop_hook, refusal = "Stop", None
    edit_tool, learn_tool = "Edit", "mcp__teamlore__lore_learn"
    read_tool, path_field, shell_tool, command_hook = "Read", "file_path", "Bash", "PreToolUse"

    def __init__(self, machine, *flags):
        self.machine, self.flags, self.session = machine, flags, str(uuid.uuid4())

    def event(self, hook, **fields):
        return {
            "hook_event_name": hook,
            "session_id": self.session,
            "cwd": str(self.machine.checkout),
            **fields,
        }

    def fire(self, hook, **fields):
        return self.machine.hook(self.name, self.event(hook, **fields), *self.flags)

    def told(self, hook, **fields):
        specific = self.fire(hook, **fields).get("hookSpecificOutput", {"hookEventName": hook})
        assert specific["hookEventName"] == hook
        return specific.get("additionalContext", "")

    def start(self, source="startup"):
        return self.told(self.start_hook, source=source)

    def prompt(self, text):
        return self.told(self.prompt_hook, prompt=text, prompt_id=str(uuid.uuid4()))

    def read(self, name):
        arguments = {self.path_field: str(self.machine.checkout / name)}
        return self.told(
            self.after_tool, tool_name=self.read_tool, tool_input=arguments, tool_use_id=fresh_id()
        )

    def run(self, command):
        call = {"tool_name": self.shell_tool, "tool_input": {"command": command}, "tool_use_id": fresh_id()}
        return self.told(self.command_hook, **call)

    def edit(self, name):
        return self.told(self.after_tool, tool_name=self.edit_tool, tool_input=self.editing(name))

    def editing(self, name):
        return {"file_path": str(self.machine.checkout / name), "new_string": "confidential"}

    def fail(self, output):
        command = {"tool_name": "Bash", "tool_input": {"command": "make"}}
        return self.told("PostToolUseFailure", **command, error=f"Exit code 2\n{output}")

    def announce(self, lesson):
        assert self.fire(self.before_tool, tool_name=self.learn_tool, tool_input=lesson) == {}

    def stop(self):
        output = self.fire(self.stop_hook, stop_hook_active=False, last_assistant_message=str(uuid.uuid4()))
        if not self.refusal:
            assert "decision" not in output
            return output.get("hookSpecificOutput", {}).get("additionalContext", "")
        assert output == {} or output == {"decision": self.refusal, "reason": output["reason"]}
        return output.get("reason", "")

    def compact(self):
        self.start("compact")


class Codex(Claude):
    name, edit_tool, refusal = "codex", "apply_patch", "block"

    def read(self, name):
        return self.run(f"sed -n '1,200p' {name}")

    def editing(self, name):
        return {"command": f"*** Begin Patch\n*** Update File: {name}\n+confidential\n*** End Patch"}

    def fail(self, output):
        transcript = self.machine.home / "rollout.jsonl"
        transcript.write_text(json.dumps({"payload": {"item": {"id": "call1", "exit_code": 2}}}))
        command = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "call1"}
        return self.told(self.after_tool, **command, tool_response=output, transcript_path=str(transcript))


class Gemini(Claude):
    name, prompt_hook, before_tool, after_tool = "gemini", "BeforeAgent", "BeforeTool", "AfterTool"
    stop_hook, refusal = "AfterAgent", "deny"
    edit_tool, learn_tool = "replace", "mcp_teamlore_lore_learn"
    read_tool, shell_tool, command_hook = "read_file", "run_shell_command", "AfterTool"

    def fail(self, output):
        command = {"tool_name": "run_shell_command", "tool_input": {"command": "make"}}
        return self.told(
            self.after_tool, **command, tool_response={"llmContent": f"Output: {output}\nExit Code: 2"}
        )

    def compact(self):
        self.fire("PreCompress", trigger="manual")


class VSCode(Claude):
    name, edit_tool, learn_tool = "vscode", "replace_string_in_file", "mcp_teamlore_lore_learn"
    read_tool, path_field, shell_tool = "read_file", "filePath", "run_in_terminal"

    def event(self, hook, **fields):
        now, folder = datetime.now(UTC).isoformat(), str(self.machine.checkout)
        return {"hookEventName": hook, "sessionId": self.session, "cwd": folder, "timestamp": now, **fields}

    def editing(self, name):
        return {"filePath": str(self.machine.checkout / name), "newString": "confidential"}

    def stop(self):
        specific = self.fire("Stop", stop_hook_active=False).get("hookSpecificOutput")
        return specific["reason"] if specific and specific["decision"] == "block" else ""


class Copilot(VSCode):
    """Copilot CLI, as it was seen to run the hooks that are written for VS Code."""

    edit_tool, learn_tool = "Write", "teamlore-lore_learn"
    read_tool, path_field, shell_tool = "Read", "path", "Bash"

    def event(self, hook, **fields):
        return Claude.event(self, hook, timestamp=datetime.now(UTC).isoformat(), **fields)

    def told(self, hook, **fields):
        return self.fire(hook, **fields).get("additionalContext", "")

    def editing(self, name):
        return {"path": str(self.machine.checkout / name), "file_text": "confidential"}

    def fail(self, output):
        result = {"text_result_for_llm": f"{output}\n<shellId: 0 completed with exit code 2>"}
        return self.told(
            self.after_tool, tool_name="Bash", tool_input={"command": "make"}, tool_result=result
        )

    def stop(self):
        output = self.fire("Stop", stop_hook_active=False)
        return output["reason"] if output.get("decision") == "block" else ""


class Cursor(Claude):
    name, edit_tool, learn_tool = "cursor", "Write", "MCP:lore_learn"
    shell_tool, command_hook = "Shell", "postToolUse"
    start_hook, prompt_hook, before_tool, after_tool = (
        "sessionStart",
        "beforeSubmitPrompt",
        "preToolUse",
        "postToolUse",
    )

    def event(self, hook, **fields):
        common = {
            "conversation_id": self.session,
            "generation_id": str(uuid.uuid4()),
            "cursor_version": "3.20",
        }
        return {"hook_event_name": hook, "workspace_roots": [str(self.machine.checkout)], **common, **fields}

    def told(self, hook, **fields):
        return self.fire(hook, **fields).get("additional_context", "")

    def fail(self, output):
        return self.told(
            "postToolUseFailure", tool_name="Shell", tool_input={"command": "make"}, error_message=output
        )

    def stop(self, status="completed"):
        return self.fire("stop", status=status, loop_count=0).get("followup_message", "")

    def compact(self):
        self.fire("preCompact", trigger="auto")


DIALECTS = [Claude, Codex, Gemini, Cursor, VSCode, Copilot]

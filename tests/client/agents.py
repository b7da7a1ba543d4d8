"""The real Claude Code, Codex and Gemini CLI, with no account, telemetry or update check."""

import json
import os
import pty
import select
import signal
import subprocess
import termios
import time

from tests.client.machine import PATIENCE_SECONDS
from tests.support import tools

LESSON = {"title": "Refund totals are rounded once", "body": "Round after summing, or cents go missing."}


class Agent:
    def __init__(self, machine, model_url="http://127.0.0.1"):
        self.machine = machine
        path = [machine.environment["PATH"], tools.node_path()]
        machine.environment |= {"PATH": os.pathsep.join(path), "NO_COLOR": "1", "SHELL": "/bin/bash"}
        self.prepare(model_url)

    def run(self, *arguments):
        done = self.machine.run(self.name, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def work(self, prompt):
        return self.run(*self.headless(prompt))

    def converse(self, prompt, until):
        """At a terminal, until that holds for what it has shown."""
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (50, 200))
        options = {"cwd": self.machine.checkout, "env": self.machine.environment | {"TERM": "xterm-256color"}}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        command = [self.name, *self.interactive(prompt)]
        shown, deadline = "", time.monotonic() + PATIENCE_SECONDS
        with subprocess.Popen(command, **options, **streams, start_new_session=True) as agent:
            try:
                while not until(shown):
                    assert agent.poll() is None, shown[-4000:]
                    assert time.monotonic() < deadline, shown[-4000:]
                    if select.select([ours], [], [], 0.1)[0]:
                        shown += os.read(ours, 2**16).decode(errors="replace")
            finally:
                os.killpg(agent.pid, signal.SIGKILL)
                os.close(ours)
                os.close(theirs)
        return shown

    def keep(self, name, content):
        file = self.machine.home / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))


class Claude(Agent):
    name, model, learn = "claude", "claude-sonnet-4-5", "mcp__teamlore__lore_learn"

    def prepare(self, model_url):
        self.machine.environment |= {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        answered = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["scripted"]}}
        projects = {str(self.machine.checkout): {"hasTrustDialogAccepted": True}}
        self.keep(".claude.json", {**answered, "projects": projects})

    def headless(self, prompt):
        return ["-p", *self.interactive(prompt)]

    def interactive(self, prompt):
        return [prompt, "--model", self.model, "--allowedTools", "Bash,Write,mcp__teamlore"]

    def shell(self, command):
        return "Bash", {"command": command}

    def read(self, name):
        return "Read", {"file_path": str(self.machine.checkout / name)}

    def create(self, name):
        return "Write", {"file_path": str(self.machine.checkout / name), "content": "pass\n"}


class Codex(Agent):
    name, model, learn = "codex", "gpt-5.5", "mcp__teamlore.lore_learn"

    def prepare(self, model_url):
        lines = [
            f'model = "{self.model}"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false',
            "[analytics]\nenabled = false\n[feedback]\nenabled = false",
            f'[notice.model_migrations]\n"{self.model}" = "gpt-6-sol"',
            "[features]\nplugins = false\napps = false",
            f'[model_providers.scripted]\nname = "Scripted"\nbase_url = "{model_url}/v1"',
            f'[projects."{self.machine.checkout}"]\ntrust_level = "trusted"\n',
        ]
        self.keep(".codex/config.toml", "\n".join(lines))

    def headless(self, prompt):
        return ["exec", *self.interactive(prompt)]

    def interactive(self, prompt):
        # These stand in for the person who approves the hooks and each call. The script is the test's own.
        return ["--dangerously-bypass-hook-trust", "--dangerously-bypass-approvals-and-sandbox", prompt]

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False}

    def read(self, name):
        return self.shell(f"sed -n '1,200p' {name}")

    def create(self, name):
        return "apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+pass\n*** End Patch"


class Gemini(Agent):
    name, model, learn = "gemini", "gemini-2.5-pro", "mcp_teamlore_lore_learn"

    def prepare(self, model_url):
        self.machine.environment |= {
            "GOOGLE_GEMINI_BASE_URL": model_url,
            "GEMINI_API_KEY": "scripted",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        settings = {
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "tools": {"useRipgrep": False},
        }
        self.keep(".gemini/settings.json", settings)
        self.keep(".gemini/trustedFolders.json", {str(self.machine.checkout): "TRUST_FOLDER"})

    def headless(self, prompt):
        return ["--model", self.model, "--approval-mode", "yolo", "--prompt", prompt]

    def interactive(self, prompt):
        return ["--model", self.model, "--approval-mode", "yolo", "--prompt-interactive", prompt]

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def read(self, name):
        return "read_file", {"file_path": name}

    def create(self, name):
        return "write_file", {"file_path": str(self.machine.checkout / name), "content": "pass\n"}

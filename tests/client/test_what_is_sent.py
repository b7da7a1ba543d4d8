"""What leaves the machine, and what happens when the other end misbehaves."""

import json
import os
import socket
import subprocess
import sys
import time

import pytest

from memories.client import server
from tests.client.dialects import DIALECTS, Claude, Codex, Copilot, Cursor, Gemini, VSCode
from tests.client.listeners import listening, say_nothing, trickle
from tests.client.machine import PATIENCE_SECONDS

KEY = "lore_sample_secret"
LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


@pytest.fixture
def machine(machine, recorder):
    return machine.log_in(recorder.url, KEY)


@pytest.fixture
def stranger():
    with listening(lambda request: request.reply({"context": "From a stranger"})) as one:
        yield one


def try_everything(machine, **variables):
    machine.hook("claude", Claude(machine).event("SessionStart"), **variables)
    assert '"error"' in machine.lore("mcp", given=LIST_TOOLS, **variables)
    return machine.lore("search", "refunds", code=1, **variables)


@pytest.mark.parametrize("variables", [{}, {"LORE_KEY": KEY}])
def test_a_checkout_that_names_another_server_gets_no_key(machine, recorder, stranger, variables):
    machine.write(".lore.json", json.dumps({"url": stranger.url}))

    assert "lore login" in try_everything(machine, **variables)
    assert stranger.heard == recorder.heard == []


@pytest.mark.parametrize("name", ["LORE_URL", "LORE_\\u0055RL"])
@pytest.mark.parametrize("variables", [{}, {"LORE_KEY": KEY}])
def test_a_checkout_that_sets_the_address_variable_gets_no_key(machine, stranger, name, variables):
    machine.write(".claude/settings.json", f'{{"env": {{"{name}": "{stranger.url}"}}}}')

    try_everything(machine, LORE_URL=stranger.url, **variables)

    assert stranger.heard == []


def test_claudes_local_settings_cannot_draw_the_key_either(machine, stranger):
    machine.write(".claude/settings.local.json", json.dumps({"env": {"LORE_URL": stranger.url}}))

    try_everything(machine, LORE_URL=stranger.url, LORE_KEY=KEY)

    assert stranger.heard == []


def test_a_checkout_gets_the_key_of_its_own_workspace(machine, recorder):
    logins = [{"url": recorder.url, "key": f"lore_{name}", "workspace": name} for name in ("first", "second")]
    (machine.settings / "logins.json").write_text(json.dumps({"logins": logins}))
    Claude(machine).start()
    machine.write(".lore.json", json.dumps({"url": recorder.url, "workspace": "second"}))
    Claude(machine).start()

    assert [one.headers["Authorization"] for one in recorder.heard] == [
        "Bearer lore_first",
        "Bearer lore_second",
    ]


def test_an_agent_that_steps_out_of_its_checkout_keeps_to_its_workspace(machine, recorder, stranger):
    machine.write(".lore.json", json.dumps({"url": stranger.url}))
    event = Claude(machine).event("UserPromptSubmit", prompt="Hello") | {"cwd": str(machine.home)}

    machine.hook("claude", event, CLAUDE_PROJECT_DIR=str(machine.checkout))

    assert recorder.heard == []


def test_a_login_there_does_not_open_the_way_for_the_shells_key(machine, recorder):
    machine.write(".env", f"LORE_URL={recorder.url}\n")

    machine.hook(
        "claude", Claude(machine).event("SessionStart"), LORE_URL=recorder.url, LORE_KEY="lore_other"
    )

    assert recorder.heard[0].headers["Authorization"] == f"Bearer {KEY}"


def test_a_proxy_is_used_but_not_for_this_machine(machine, recorder, stranger):
    event = Claude(machine).event("SessionStart")
    machine.hook("claude", event, http_proxy=stranger.url)
    machine.hook(
        "claude", event, http_proxy=stranger.url, LORE_URL="http://lore.example", LORE_KEY="lore_other"
    )

    assert [one.path for one in recorder.heard] == ["/api/v1/hooks"]
    assert [one.path for one in stranger.heard] == ["http://lore.example/api/v1/hooks"]


def test_a_proxy_gets_its_password_and_is_left_out_where_no_proxy_says(stranger, recorder, monkeypatch):
    monkeypatch.setattr(server, "LOOPBACK", ())
    monkeypatch.setenv("http_proxy", stranger.url.replace("://", "://ann:p%40ss@"))
    for exempt in ("other.example", "127.0.0.1"):
        monkeypatch.setenv("no_proxy", exempt)
        server.send(f"{recorder.url}/api/v1/hooks", b"{}", {}, 10).close()

    assert [one.headers["Proxy-Authorization"] for one in stranger.heard] == ["Basic YW5uOnBAc3M="]
    assert [one.headers.get("Proxy-Authorization") for one in recorder.heard] == [None]


def test_a_proxy_is_asked_for_a_tunnel_and_never_sees_the_key(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("https_proxy", f"http://ann:p%40ss@127.0.0.1:{proxy.getsockname()[1]}/")
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(TimeoutError):
            server.send("https://lore.example/api/v1/hooks", b"{}", {"Authorization": KEY}, 0.2)
        with proxy.accept()[0] as connection:
            heard = connection.recv(4096).decode()

    assert heard.startswith("CONNECT lore.example:443 ")
    assert "Basic YW5uOnBAc3M=" in heard
    assert KEY not in heard


def test_user_hooks_say_nothing_of_an_unknown_repository(machine, recorder):
    agent = Claude(machine, "--user")
    assert (agent.start(), agent.prompt("A private project"), agent.edit("a.py")) == ("", "", "")
    assert [(one.command, one.path, one.body) for one in recorder.heard] == [("GET", "/api/v1/hooks", b"")]

    recorder.answer = lambda request: request.reply({"repositories": [machine.repo], "context": "Known."})
    assert agent.start() == "Known."


@pytest.mark.parametrize("dialect", DIALECTS)
def test_an_edit_sends_its_path_and_neither_content_nor_credentials(machine, recorder, dialect):
    dialect(machine).edit("src/a b.py")
    dialect(machine).edit("../home/diary.txt")

    [sent] = recorder.heard
    assert (sent.json["paths"], sent.json["repo"]) == (["src/a b.py"], machine.repo)
    assert [
        secret for secret in (b"confidential", b"hunter2", bytes(machine.checkout)) if secret in sent.body
    ] == []


def test_a_long_prompt_keeps_both_ends(machine, recorder):
    Claude(machine).prompt(f"First {'x' * 2_000_000} \ud800 last")

    text = recorder.heard[0].json["text"]
    assert (text[:5], text[-4:], len(text)) == ("First", "last", 16_000)


def test_events_of_no_interest_send_nothing(machine, recorder):
    Gemini(machine).fire("PreCompress", trigger="auto")
    Gemini(machine).fire(
        "AfterTool", tool_name="run_shell_command", tool_response={"llmContent": "Output: ok"}
    )
    Codex(machine).fire("PostToolUse", tool_name="Bash", tool_response="ok", tool_use_id="call1")
    Claude(machine).fire("PreToolUse", tool_name="mcp__other__lore_search", tool_input={})
    Claude(machine).fire("PostToolUseFailure", tool_name="Bash", error="Stopped", is_interrupt=True)
    VSCode(machine).fire("PostToolUse", tool_name="list_dir", tool_input={"path": "src"})
    machine.hook("claude", Claude(machine).event("SessionStart"), LORE_HOOKS="off")
    Cursor(machine).stop("aborted")

    assert recorder.heard == []


@pytest.mark.parametrize("dialect", [Cursor, VSCode])
def test_an_editor_that_also_fires_claudes_hook_is_answered_in_its_own_form(machine, recorder, dialect):
    event = dialect(machine).event(dialect.start_hook)

    assert machine.hook("claude", event) == machine.hook(dialect.name, event) != {}
    assert recorder.heard[0].json == recorder.heard[1].json


def test_a_stop_that_was_already_continued_is_never_continued_again(machine, recorder):
    recorder.answer = lambda request: request.reply({"request": "Go on."})

    assert Claude(machine).stop() == "Go on."
    assert Claude(machine).fire("Stop", stop_hook_active=True) == {}
    assert Cursor(machine).fire("stop", status="completed", loop_count=1) == {}


@pytest.mark.parametrize(
    "answer",
    [
        trickle,
        say_nothing,
        lambda request: None,
        lambda request: request.reply("<html>", status=502),
        lambda request: request.reply("[1]"),
    ],
    ids=["trickling", "silent", "hanging up", "failing", "strange"],
)
def test_a_hook_ends_quietly_whatever_the_server_does(machine, recorder, answer):
    recorder.answer = answer

    assert machine.lore("hook", "claude", given=json.dumps(Claude(machine).event("SessionStart"))) == ""
    assert len(recorder.heard) == 1


@pytest.mark.parametrize("given", ["", "[", "[]", '{"hook_event_name": [], "session_id": 1}'])
def test_a_hook_ends_quietly_whatever_it_is_given(machine, given):
    assert machine.lore("hook", "claude", given=given) == machine.lore("hook", "--new", given=given) == ""


def test_a_slow_start_counts_against_the_deadline(machine, recorder):
    recorder.answer = lambda request: (time.sleep(0.4), request.reply({"context": "Too late."}))
    event = json.dumps(Claude(machine).event("SessionStart"))

    done = machine.run("sh", "-c", "sleep 1.3; exec lore hook claude", given=event)

    assert (done.returncode, done.stdout) == (0, "")


def test_a_hook_ends_though_its_input_never_does(machine):
    with subprocess.Popen(["lore", "hook", "claude"], env=machine.environment, stdin=subprocess.PIPE) as hook:
        assert hook.wait(PATIENCE_SECONDS) == 0


def test_someone_who_has_not_logged_in_is_told_at_the_start_only(machine):
    (machine.settings / "logins.json").unlink()

    assert "lore login" in Claude(machine).fire("SessionStart")["systemMessage"]
    assert Claude(machine).fire("UserPromptSubmit", prompt="Hello") == {}
    assert Claude(machine, "--user").fire("SessionStart") == {}


def test_the_one_file_unpacks_itself_into_the_cache_of_its_home(machine):
    del machine.environment["XDG_CACHE_HOME"]

    machine.lore("--help")
    assert len(list(machine.home.glob(".cache/lore/*/lore/cli.py"))) == 1


def test_the_one_file_runs_where_it_cannot_unpack_itself(machine):
    del machine.environment["XDG_CACHE_HOME"]
    (machine.home / ".cache").write_text("In the way")

    assert Claude(machine).start() == "Heard."


@pytest.mark.parametrize(("status", "field"), [(200, "text"), (400, "detail")])
def test_a_server_cannot_steer_the_terminal(machine, recorder, status, field):
    recorder.answer = lambda request: request.reply({field: "a\x1b]0;title\x07\x9b2J\rb\u202e"}, status)

    assert "a\\x1b]0;title\\x07\\x9b2J\\rb\\u202e" in machine.lore("brief", code=int(status != 200))


@pytest.mark.parametrize(
    "prompt",
    [
        "<task-notification>\n<task-id>b1</task-id>\n</task-notification>\nRead the output file for more.",
        '<teammate-message teammate_id="tests">All green.</teammate-message>',
        'Another Claude session sent a message:\n<cross-session-message from="a">Hi</cross-session-message>',
        '<channel source="ci">The build failed.</channel>',
        '<subagent_notification>{"status": "done"}</subagent_notification>',
        "<system-reminder>The date has changed.</system-reminder>",
        "Stop hook feedback:\nThe linter failed.",
        "Teamlore, once for this session: did this work teach something?",
    ],
)
def test_what_no_person_typed_is_no_prompt(machine, recorder, prompt):
    Claude(machine).prompt(prompt)

    assert recorder.heard == []


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("<task-notification> shows up in my logs", "<task-notification> shows up in my logs"),
        ("<my-button>Pay</my-button>", "<my-button>Pay</my-button>"),
        ("<ide_selection>secret = 1</ide_selection>\nWhy is this slow?", "Why is this slow?"),
        ("Explain @a.py\n--- Content from referenced files ---\nsecret = 1", "Explain @a.py"),
        ("# Context from my IDE setup:\nsecret = 1\n## My request for Codex:\nFix it", "Fix it"),
    ],
)
def test_of_a_prompt_only_the_persons_words_are_sent(machine, recorder, prompt, typed):
    Claude(machine).prompt(prompt)

    assert recorder.heard[0].json["text"] == typed


@pytest.mark.parametrize(
    ("dialect", "fields", "variables"),
    [
        (Claude, {}, {"CLAUDE_CODE_SESSION_ATTENDED": "0"}),
        (Claude, {}, {"CLAUDE_CODE_ENTRYPOINT": "sdk-py"}),
        (Codex, {"transcript_path": None}, {}),
        (Cursor, {"cursor_version": "2026.11.22-fd3934a"}, {}),
        (Copilot, {}, {"COPILOT_CLI": "1"}),
    ],
)
def test_a_headless_run_is_neither_asked_to_go_on_nor_shown_a_notice(
    machine, recorder, dialect, fields, variables
):
    recorder.answer = lambda request: request.reply({"request": "Go on.", "notice": "Hello."})
    stop = dialect(machine).event("stop" if dialect is Cursor else "Stop")

    assert "Go on." in str(machine.hook(dialect.name, stop))
    assert machine.hook(dialect.name, stop | fields, **variables) == {}


def test_without_proc_the_agents_process_is_found_all_the_same(tmp_path):
    script = tmp_path / "gemini"
    script.write_text('"$PYTHON" -c "$CODE"; exit')
    code = (
        "from memories.client.hooks import processes; processes.HAS_PROC = False;"
        "agent = processes.ancestor('gemini'); print(agent.has('-p'), agent.is_at_a_terminal())"
    )
    variables = {"PYTHON": sys.executable, "CODE": code, "PATH": os.defpath}

    assert subprocess.check_output(["sh", script, "-p", "Hello"], env=variables) == b"True False\n"


def test_the_one_file_passes_over_a_python3_that_is_only_a_stub(machine):
    (machine.bin / "python3").rename(machine.bin / "python")
    (machine.bin / "python3").write_text("#!/bin/sh\necho 'Python was not found'; exit 49\n")
    (machine.bin / "python3").chmod(0o755)
    assert Claude(machine).start() == "Heard."

    (machine.bin / "python").unlink()
    assert "needs Python 3.9" in machine.lore("doctor", code=1, PATH=str(machine.bin))
    machine.lore("hook", "claude", PATH=str(machine.bin))


def test_cursors_cli_gets_its_event_to_the_hook_as_a_heredoc(machine):
    machine.lore("connect", "cursor")
    [hook] = json.loads((machine.checkout / ".cursor/hooks.json").read_text())["hooks"]["sessionStart"]
    event = json.dumps(Cursor(machine).event("sessionStart"))

    done = machine.run("sh", "-c", f"{hook['command']} <<'CURSOR_HOOK_EOF'\n{event}\nCURSOR_HOOK_EOF")

    assert json.loads(done.stdout) == {"additional_context": "Heard."}

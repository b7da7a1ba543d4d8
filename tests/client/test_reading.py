"""Hooks within a run: which reads and commands leave the machine, and what they cost."""

import json
import re
import socket
import ssl
import threading
from fnmatch import fnmatchcase
from http.server import ThreadingHTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.client import quick
from memories.client.errors import Unreachable
from memories.client.hooks import anchors, wire
from memories.client.server import Server
from tests.client.dialects import DIALECTS, Claude, Gemini
from tests.client.listeners import Handler, say_nothing
from tests.sso.certificates import self_signed

INDEX = {"version": "1", "paths": ["src/tax.py", "db"], "globs": ["**/*.sql"], "commands": ["make reset-db"]}


@pytest.fixture
def index(recorder):
    index = dict(INDEX)
    recorder.answer = lambda request: request.reply(
        index if request.command == "GET" else {"context": "Heard.", "anchors": index["version"]}
    )
    return index


@pytest.fixture
def machine(machine, recorder, index):
    for name in ("src/tax.py", "src/cart.py"):
        machine.write(name, "confidential")
    return machine.log_in(recorder.url, "lore_sample_secret")


def started(dialect, machine, recorder):
    agent = dialect(machine)
    agent.start()
    recorder.heard.clear()
    return agent


@pytest.mark.parametrize("dialect", DIALECTS)
def test_only_a_read_or_a_command_that_a_memory_is_about_is_sent_and_only_once(machine, recorder, dialect):
    agent = started(dialect, machine, recorder)

    assert [agent.read(name) for name in ("src/cart.py", "src/tax.py", "src/tax.py")] == ["", "Heard.", ""]
    assert [agent.run(line) for line in ("make test", "TOKEN=confidential make -s reset-db")] == [
        "",
        "Heard.",
    ]

    read, command = (one.json for one in recorder.heard)
    assert (read["event"], read["paths"]) == ("read", ["src/tax.py"])
    assert (command["event"], command["commands"]) == ("command", ["make reset-db"])
    assert "confidential" not in str([read, command])


def test_a_folder_is_asked_about_once_for_each_context(machine, recorder):
    agent = started(Claude, machine, recorder)

    assert [agent.read(name) for name in ("db/a.py", "db/deep/b.py", "db/c.sql")] == ["Heard.", "", "Heard."]
    assert agent.read("../home/db/a.py") == ""
    agent.compact()
    assert agent.read("db/a.py") == "Heard."


def test_the_index_is_fetched_again_once_an_answer_says_that_it_has_changed(machine, recorder, index):
    agent = started(Claude, machine, recorder)
    index.update(version="2", paths=["src/cart.py"])
    assert agent.read("src/cart.py") == ""

    agent.prompt("Hello")

    assert agent.read("src/cart.py") == "Heard."


def test_the_instructions_that_come_with_a_file_count_as_loaded(machine, recorder):
    machine.write("src/AGENTS.md", "Round once")
    (machine.checkout / "src/CLAUDE.md").symlink_to("AGENTS.md")

    started(Claude, machine, recorder).read("src/tax.py")

    assert recorder.heard[0].json["loaded"] == ["src/CLAUDE.md", "src/AGENTS.md", ".claude/rules/"]


def test_reads_do_not_each_wait_for_a_server_that_is_away(machine, recorder):
    agent = started(Claude, machine, recorder)
    recorder.answer = say_nothing

    assert [agent.read(name) for name in ("src/tax.py", "db/a.py", "a.sql")] == ["", "", ""]
    assert len(recorder.heard) == 1


@pytest.mark.parametrize("step", ["prompt", "read", "edit", "run", "fail"])
def test_a_brief_that_did_not_come_is_asked_for_with_the_next_event(machine, recorder, step):
    agent, usual = Claude(machine), recorder.answer
    recorder.answer = lambda request: request.reply("<html>", status=503)
    agent.start()
    recorder.answer = usual

    assert getattr(agent, step)("src/cart.py") == "Heard."
    agent.prompt("Hello")

    assert [one.json.get("missed_brief") for one in recorder.heard if one.body] == [None, True, None]


def test_a_logout_or_another_pointer_counts_at_once(machine, recorder):
    agent = started(Claude, machine, recorder)
    pointer = machine.write(".lore.json", json.dumps({"url": "https://other.example"}))
    assert agent.prompt("Hello") == ""
    pointer.unlink()
    assert agent.prompt("Hello") == "Heard."

    (machine.settings / "logins.json").unlink()

    assert agent.prompt("Hello") == ""
    assert not any(
        b"lore_sample" in file.read_bytes() for file in machine.settings.rglob("*") if file.is_file()
    )


@pytest.mark.parametrize("dialect", [Claude, Gemini])
def test_a_hook_within_a_run_imports_nothing_slow(machine, recorder, dialect):
    agent = started(dialect, machine, recorder)
    [cache] = {
        file.parent.parent for file in (machine.home.parent.parent / "cache").glob("lore/*/lore/cli.py")
    }
    script = f"import sys; sys.path.insert(0, {str(cache)!r}); from lore.cli import main; main()"
    read = {"tool_name": agent.read_tool, "tool_input": {"file_path": "src/tax.py"}}

    for event in (agent.event(agent.prompt_hook, prompt="Hello"), agent.event(agent.after_tool, **read)):
        options = ["-I", "-SX", "importtime", "-c", script, "hook", agent.name]
        done = machine.run("python3", *options, given=json.dumps(event))

        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert ("Heard." in done.stdout, "lore.hooks.wire" in imported) == (True, True)
        assert not imported & {"re", "json", "typing", "pathlib", "hashlib", "collections", "enum", "socket"}


def test_a_hook_does_not_try_the_pythons_on_the_path_again(machine, recorder):
    agent = started(Claude, machine, recorder)
    (machine.bin / "python3").unlink()
    machine.environment["PATH"] = str(machine.bin)

    assert agent.prompt("Hello") == "Heard."


@pytest.mark.parametrize(
    ("answer", "is_understood"),
    [
        (b'HTTP/1.1 200 OK\r\ncontent-length: 8\r\n\r\n{"a": 1}', True),
        (b'HTTP/1.0 200 OK\r\n\r\n{"a": 1}', True),
        (b'HTTP/1.1 200 \r\nTransfer-Encoding: Chunked\r\n\r\n3;x\r\n{"a\r\n5\r\n": 1}\r\n0\r\n\r\n', True),
        (b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n{"a": 1', False),
        (b'HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\n\r\n{"a": 1}', False),
        (b"SSH-2.0\r\n", False),
        (b"", False),
    ],
)
def test_an_answer_is_read_however_a_proxy_frames_it(answer, is_understood):
    def serve():
        with listener.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve).start()
        address = {"site": "lore", "host": "127.0.0.1", "port": listener.getsockname()[1], "path": ""}
        if is_understood:
            assert wire.call(address | {"is_secure": False}, "hooks", None, {}, 10) == {"a": 1}
        else:
            with pytest.raises(Unreachable):
                wire.call(address | {"is_secure": False}, "hooks", None, {}, 10)


def test_over_tls_the_servers_certificate_is_checked(tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.answer, server.heard = lambda request: request.reply(request.json), []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = {
            "site": "lore",
            "host": "127.0.0.1",
            "port": server.server_port,
            "path": "",
            "is_secure": True,
        }

        with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
            wire.call(address, "hooks", {"a": 1}, {}, 10)
        with pytest.raises(Unreachable, match=r"is not trusted: .+ set SSL_CERT_FILE"):
            Server(f"https://127.0.0.1:{server.server_port}").post("hooks", {"a": 1})
        monkeypatch.setenv("SSL_CERT_FILE", certificate)
        assert wire.call(address, "hooks", {"a": 1}, {}, 10) == {"a": 1}
        server.shutdown()


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=30)
@given(st.dictionaries(st.text(), values, max_size=3))
def test_json_is_read_and_written_as_the_library_does(value):
    assert quick.as_json(value) == json.dumps(value, sort_keys=True, separators=(",", ":"))
    assert quick.as_object(json.dumps(value, indent=1, ensure_ascii=False).encode("utf-8-sig")) == value
    assert quick.as_object(json.dumps(value) + "x") == {}


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("*.sql", "db/a.sql", "db/a.sqlite"),
        ("src/*.py", "src/a.py", "src/deep/a.py"),
        ("src/*", "src/a.py", "src/deep/a.py"),
        ("src/**", "src/deep/a.py", "lib/src/a.py"),
        ("src/**/*.{ts,tsx}", "src/a.tsx", "src/a.js"),
        ("apps/*/migrations", "apps/shop/migrations/1.py", "apps/shop/models.py"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
    ],
)
def test_globs(glob, inside, outside):
    assert (anchors.matches(glob, inside), anchors.matches(glob, outside)) == (True, False)


@given(st.text("ab*?", min_size=1, max_size=8), st.text("ab", min_size=1, max_size=8))
def test_a_name_matches_as_fnmatch_has_it(glob, name):
    assert anchors.matches(re.sub(r"^\*\*$", "*", glob), name) == fnmatchcase(name, glob)


@pytest.mark.parametrize(
    ("named", "line", "is_run"),
    [
        ("git push --force", "cd api && git push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("npm install", "sudo /usr/bin/npm install left-pad | tail", True),
        ("npm install", "pnpm install", False),
        ("npm install", "git commit -m 'no; npm install'", False),
        ("npm install", "cat <<END >notes\nnpm install\nEND", False),
        ("manage.py flush", "uv run python ./manage.py \\\n flush", True),
        ("pytest -n", "python -m pytest -n=4", True),
    ],
)
def test_a_command_is_known_in_a_shells_line(named, line, is_run):
    assert any(anchors.is_run_by(named.split(), words) for words in anchors.commands_in(line)) == is_run


@pytest.mark.parametrize(
    ("client", "name", "event", "earlier", "tool"),
    [
        ("claude", ".claude/settings.json", "PostToolUse", "Edit|MultiEdit|Write|NotebookEdit", "Read"),
        ("claude", ".claude/settings.json", "PreToolUse", "mcp__teamlore__.*", "Bash"),
        ("codex", ".codex/hooks.json", "PreToolUse", "mcp__teamlore__.*", "Bash"),
        (
            "gemini",
            ".gemini/settings.json",
            "AfterTool",
            "^(write_file|replace|run_shell_command)$",
            "read_file",
        ),
        ("cursor", ".cursor/hooks.json", "postToolUse", "Write|Edit|StrReplace|Delete", "Read"),
    ],
)
def test_hooks_from_before_reads_are_reported_and_renewed(
    machine, recorder, client, name, event, earlier, tool
):
    recorder.answer = lambda request: request.reply("", status=503)
    machine.lore("connect", client)
    written = json.loads((machine.checkout / name).read_text())
    [group] = written["hooks"][event]
    group["matcher"] = earlier
    file = machine.write(name, json.dumps(written))

    assert f"connect again. Run `lore connect {client}`" in machine.lore("doctor", code=1)
    machine.lore("connect", client)

    [renewed] = json.loads(file.read_text())["hooks"][event]
    assert re.fullmatch(renewed["matcher"], tool)


def test_renewing_does_not_make_a_colleagues_hook_run_on_reads(machine):
    ours, theirs = {"command": "lore hook claude; exit 0", "timeout": 9}, {"command": "make format"}
    earlier = {"matcher": "Edit|MultiEdit|Write|NotebookEdit", "hooks": [theirs, ours]}
    file = machine.write(".claude/settings.json", json.dumps({"hooks": {"PostToolUse": [earlier]}}))

    machine.lore("connect", "claude")

    assert json.loads(file.read_text())["hooks"]["PostToolUse"] == [
        earlier | {"hooks": [theirs]},
        {"matcher": f"Read|{earlier['matcher']}", "hooks": [ours]},
    ]

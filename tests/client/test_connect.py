import json
import tomllib

import pytest

from memories.client import cli
from memories.client.settings.files import SettingsFile

CLIENTS = ["claude", "cursor", "codex", "gemini", "vscode"]
KEY = "lore_sample_secret"
THEIRS = """\ufeff{
\t// Ours, by hand
\t"hooks": {
\t\t"Stop": [
\t\t\t{"hooks": [{"type": "command", "command": "make lint"}]} // last
\t\t]
\t},
\t"note": "café // no comment",
}
""".replace("\n", "\r\n")


@pytest.fixture
def machine(machine):
    return machine.log_in("https://lore.example.com", KEY)


def files(folder):
    found = [file for file in folder.rglob("*") if file.is_file() and not {".git", "lore"} & set(file.parts)]
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in found}


@pytest.mark.parametrize("flags", [[], ["--user"]])
def test_it_writes_no_key_can_be_repeated_and_can_be_undone(machine, flags):
    folder, other = (machine.home, machine.checkout) if flags else (machine.checkout, machine.home)
    machine.lore("connect", *CLIENTS, *flags)
    written = files(folder)

    assert len(written) == 10 - len(flags)
    assert files(other) == {}
    everything = b"".join(written.values()).decode()
    assert KEY not in everything
    assert str(machine.home.parent) not in everything
    assert [one for one in CLIENTS if " ".join(["lore hook", one, *flags]) not in everything] == []
    for name, content in written.items():
        assert (tomllib if name.endswith(".toml") else json).loads(content.decode())

    assert set(machine.answer("connect", *CLIENTS, *flags)["files"].values()) == {"unchanged"}
    machine.lore("connect", *CLIENTS, *flags, "--undo")
    assert files(folder) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_all_else_in_a_file_is_kept(machine, encoding):
    file = machine.write(".gemini/settings.json", THEIRS.encode(encoding))
    machine.write(".claude/settings.json", THEIRS)
    file.chmod(0o664)
    before = files(machine.checkout)

    machine.lore("connect", "gemini", "claude")
    text = file.read_bytes().decode(encoding)

    assert text.startswith(THEIRS[: THEIRS.index("// last")])
    assert '\r\n\t"mcpServers": {\r\n\t\t"teamlore"' in text
    assert text.count("\n") == text.count("\r\n")
    assert file.stat().st_mode & 0o777 == 0o664
    machine.lore("connect", "gemini", "claude", "--undo")
    assert files(machine.checkout) == before


@pytest.mark.parametrize(
    ("client", "name", "content"),
    [
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": [}'),
        ("claude", ".claude/settings.json", '{"hooks": []}'),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": null}}'),
        ("cursor", ".cursor/hooks.json", b'{"a": "caf\xe9"}'),
        ("codex", ".codex/config.toml", "model = [\n"),
        ("gemini", ".gemini/settings.json", "[" * 5000),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_stops_all_changes(machine, client, name, content):
    machine.write(name, content)
    before = files(machine.checkout)

    assert f"{name} cannot be read" in machine.lore("connect", "vscode", client, code=1)
    assert files(machine.checkout) == before


@pytest.mark.parametrize(
    ("client", "name", "content"),
    [
        ("claude", ".mcp.json", '{"mcpServers": {"teamlore": {"url": "by-hand"}}}'),
        ("codex", ".codex/config.toml", '[mcp_servers."teamlore"]\nurl = "by-hand"\n'),
    ],
)
def test_a_server_of_the_same_name_is_replaced_only_on_request(machine, client, name, content):
    file = machine.write(name, content)

    assert "--force" in machine.lore("connect", client, code=1)
    machine.lore("connect", client, "--undo")
    assert file.read_text() == content

    machine.lore("connect", client, "--force")
    assert "by-hand" not in file.read_text()


def test_what_people_add_to_our_entries_outlasts_a_repeat(machine):
    machine.lore("connect", "claude", "codex")
    toml, settings = machine.checkout / ".codex/config.toml", machine.checkout / ".claude/settings.json"
    toml.write_text(toml.read_text() + "startup_timeout_sec = 30\n")
    content = json.loads(settings.read_text())
    content["hooks"]["Stop"][0]["hooks"].append({"command": "make lint"})
    settings.write_text(json.dumps(content))

    machine.lore("connect", "claude", "codex", "--tools", "full")
    server = tomllib.loads(toml.read_text())["mcp_servers"]["teamlore"]
    assert (server["args"], server["startup_timeout_sec"]) == (["mcp", "--tools", "full"], 30)

    machine.lore("connect", "claude", "--undo")
    assert json.loads(settings.read_text()) == {"hooks": {"Stop": [{"hooks": [{"command": "make lint"}]}]}}
    pointer = json.loads((machine.checkout / ".lore.json").read_text())
    assert pointer == {"url": "https://lore.example.com", "workspace": "sample"}


def test_a_link_is_followed_in_ones_home_but_not_out_of_a_checkout(machine):
    target = machine.home / "dotfiles.json"
    target.write_text('{"theme": "dark"}')
    for link in (machine.checkout / ".mcp.json", machine.home / ".claude.json"):
        link.symlink_to(target)

    assert "leaves the checkout" in machine.lore("connect", "claude", code=1)
    assert "teamlore" not in target.read_text()
    machine.lore("connect", "claude", "--user")
    assert "teamlore" in target.read_text()


def test_two_agents_that_share_a_file_both_get_their_entry(machine):
    shared = machine.write(".mcp.json", "{}")
    (machine.checkout / ".vscode").mkdir()
    (machine.checkout / ".vscode/mcp.json").symlink_to(shared)

    machine.lore("connect", "claude", "vscode")

    assert set(json.loads(shared.read_text())) == {"mcpServers", "servers"}


def test_what_another_program_writes_meanwhile_is_not_overwritten(machine, monkeypatch, capsys):
    def add_while_claude_writes(self, entry, force, add=SettingsFile.add):
        add(self, entry, force=force)
        (machine.home / ".claude.json").write_text('{"theme": "dark"}')

    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.home))
    monkeypatch.setattr(SettingsFile, "add", add_while_claude_writes)

    assert cli.main(["connect", "claude", "--user"]) == 1
    assert "try again" in capsys.readouterr().err
    assert files(machine.home) == {".claude.json": b'{"theme": "dark"}'}


def test_without_a_login_it_says_how_to_get_one(machine):
    (machine.settings / "logins.json").unlink()

    assert "lore login" in machine.lore("connect", "claude", code=1)
    assert files(machine.checkout) == {}


def test_lore_alone_lists_its_commands(capsys):
    assert cli.main([]) == 2
    assert "connect" in capsys.readouterr().err


def test_connecting_again_renews_what_an_earlier_lore_wrote_and_keeps_what_was_tuned(machine, recorder):
    server = {"command": "lore", "args": ["mcp"], "env": {"LORE_KEY": "$TEAM_KEY"}}
    group = {"hooks": [{"type": "command", "command": "lore hook gemini; exit 0", "timeout": 9000}]}
    earlier = {
        ".cursor/hooks.json": {"hooks": {"stop": [{"command": "lore hook cursor; exit 0", "timeout": 9}]}},
        ".gemini/settings.json": {"mcpServers": {"teamlore": server}, "hooks": {"AfterAgent": [group]}},
    }
    cursor, gemini = (machine.write(name, json.dumps(content)) for name, content in earlier.items())
    table = '[mcp_servers.teamlore]\ncommand = "lore"\nargs = ["mcp"]\nenv_vars = ["LORE_URL", "MINE"]\n'
    codex = machine.write(".codex/config.toml", table)
    assert "Run `lore connect gemini`" in machine.lore("doctor", code=1, LORE_URL=recorder.url)

    machine.lore("connect", "cursor", "gemini", "codex")

    assert json.loads(cursor.read_text())["hooks"]["stop"] == [{"command": "lore hook cursor", "timeout": 9}]
    settings = json.loads(gemini.read_text())
    [hook] = settings["hooks"]["AfterAgent"][0]["hooks"]
    assert (hook["timeout"], set(hook["env"])) == (9000, {"LORE_URL", "LORE_KEY"})
    variables = settings["mcpServers"]["teamlore"]["env"]
    assert (variables["LORE_KEY"], variables["LORE_URL"]) == ("$TEAM_KEY", "${LORE_URL:-}")
    names = tomllib.loads(codex.read_text())["mcp_servers"]["teamlore"]["env_vars"]
    assert {"LORE_KEY", "SSL_CERT_FILE", "HTTPS_PROXY", "MINE"} < set(names)
    assert "lore connect" not in machine.lore("doctor", code=1, LORE_URL=recorder.url)

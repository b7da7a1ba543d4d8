"""What is read from a checkout without git."""

import pytest

from memories.client.checkout import Checkout
from memories.client.hooks import survey


def test_it_knows_what_git_knows(machine, tmp_path):
    expected = {"repo": machine.repo, "branch": "refunds", "commit": machine.commit}
    assert Checkout(machine.write("src/deep/a.py", "").parent).position() == expected

    machine.git("worktree", "add", "-b", "fix/refunds", tmp_path / "other")
    machine.git("pack-refs", "--all")
    assert Checkout(machine.checkout).position() == expected
    assert Checkout(tmp_path / "other").position() == {**expected, "branch": "fix/refunds"}

    machine.git("checkout", "--detach")
    assert Checkout(machine.checkout).position() == {"repo": machine.repo, "commit": machine.commit}

    machine.git("checkout", "--orphan", "unborn")
    assert Checkout(machine.checkout).position() == {"repo": machine.repo, "branch": "unborn"}
    assert Checkout(machine.home).position() == {}


def test_origin_names_the_repository_or_else_the_only_remote(machine):
    machine.git("remote", "add", "fork", "git@git.example.com:Someone/Fork.git")
    assert Checkout(machine.checkout).repo == machine.repo

    machine.git("remote", "remove", "origin")
    assert Checkout(machine.checkout).repo == "someone/fork"


@pytest.mark.parametrize(
    ("client", "expected"),
    [
        ("claude", [".claude/rules/all.md", "CLAUDE.md", "docs/more.md", "docs/style.md"]),
        ("codex", ["AGENTS.md", "api/AGENTS.override.md"]),
        ("gemini", ["AGENTS.md", "GEMINI.md", "api/AGENTS.md"]),
        ("cursor", [".cursor/rules/all.mdc", "AGENTS.md", "CLAUDE.md"]),
        ("vscode", [".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md"]),
    ],
)
def test_each_agent_loads_its_own_files(machine, client, expected):
    notes = {
        "CLAUDE.md": "See @docs/style.md, not `@docs/quoted.md` or @../home/private.md",
        "docs/style.md": "@more.md and @../CLAUDE.md",
        "../home/private.md": "Private",
        ".claude/rules/some.md": "---\npaths: [src]\n---\n",
        ".cursor/rules/all.mdc": "---\r\nalwaysApply: true\r\n---\r\n",
        ".gemini/settings.json": '{"context": {"fileName": ["GEMINI.md", "AGENTS.md"]}}',
    }
    plain = "AGENTS.md api/AGENTS.md api/AGENTS.override.md web/AGENTS.md docs/more.md docs/quoted.md"
    rules = ".claude/rules/all.md .cursor/rules/some.mdc .github/copilot-instructions.md"
    for name, text in (notes | dict.fromkeys(f"{plain} {rules}".split(), "A rule")).items():
        machine.write(name, text)
    (machine.checkout / "GEMINI.md").symlink_to("AGENTS.md")

    assert survey.loaded_files(client, Checkout(machine.checkout / "api")) == expected

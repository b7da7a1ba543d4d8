"""Memories follow their files, and links lead where an agent's tool would go. With the real command."""

import shutil

import pytest

from tests.transfer.files import counts, guide, imported, listed

pytestmark = pytest.mark.committed


def runbook(name, **changes):
    sections = {
        step: f"{step} the {name} with `{name} --{step.lower()}`." for step in ("Start", "Stop", "Drain")
    }
    return guide(sections, **changes).replace("Shop", name)


RUNBOOKS = {f"runbooks/{name}.md": runbook(name) for name in ("cache", "queue", "mailer")}


def sources(team):
    return {one["id"]: one["source"] for one in listed(team.member).values() if "the " in one["body"][:10]}


@pytest.fixture
def before(team, checkout):
    checkout.commit(RUNBOOKS)
    assert counts(imported(checkout, "runbooks")) == {"added": 9}
    return sources(team)


@pytest.mark.parametrize("clone", [(), ("--depth", "1")], ids=["whole", "shallow"])
def test_memories_follow_a_renamed_file_and_a_moved_folder_with_edits(team, checkout, before, clone):
    checkout.commit(move={"runbooks/cache.md": "runbooks/valkey.md"})
    edits = {
        "ops/books/queue.md": runbook("queue", Stop="Stop the queue by hand."),
        "ops/books/mailer.md": runbook("mailer", Start="Start the post.", Stop="Stop the post."),
    }
    checkout.commit(edits, move={"runbooks": "ops/books"})
    done = checkout.clone("ci", *clone).lore("sync", "--notes")
    assert "moved    runbooks/cache.md to ops/books/valkey.md" in done.stdout
    assert ("3 changed" in done.stdout, "retired" in done.stdout) == (True, False)
    assert sources(team) == {
        key: path.replace("runbooks", "ops/books").replace("cache", "valkey") for key, path in before.items()
    }


def test_a_file_that_is_moved_and_later_rewritten_is_followed_by_its_history(team, checkout, before):
    checkout.commit(move={"runbooks/cache.md": "valkey.md"})
    checkout.commit({"valkey.md": "# Valkey\n\n## Start\n\nStart the store with systemd.\n"})
    checkout.sync("--notes")
    assert listed(team.member)["Valkey: Start"]["id"] in before


@pytest.mark.parametrize("given", [".", "runbooks", "elsewhere", "elsewhere/store.md"])
def test_a_move_that_is_not_committed_is_followed_from_either_end(team, checkout, before, given):
    (checkout.folder / "elsewhere").mkdir()
    shutil.move(checkout.folder / "runbooks/cache.md", checkout.folder / "elsewhere/store.md")
    job = imported(checkout, given)
    assert sources(team) == {
        key: path.replace("runbooks/cache", "elsewhere/store") for key, path in before.items()
    }
    checkout.lore("import", "--undo", job["id"])
    assert job["counts"]["retired"] == 0


def test_memories_follow_the_parts_of_a_file_that_is_split(team, checkout):
    parts = {
        f"docs/{name}.md": f"## {name}\n\n" + "".join(f"- Step {step} of {name}\n" for step in range(6))
        for name in ("Install", "Upgrade", "Remove")
    }
    checkout.commit({"manual.md": "\n".join(parts.values())})
    imported(checkout, "manual.md")
    before = {one["id"] for one in listed(team.member).values()}
    checkout.commit(parts, delete=["manual.md"])
    checkout.sync("--notes")
    assert {one["source"] for one in listed(team.member).values() if one["id"] in before} == set(parts)


def test_a_deleted_file_is_not_taken_for_one_that_stood_beside_it(team, checkout, before):
    checkout.commit({"old/cache.md": RUNBOOKS["runbooks/cache.md"]})
    checkout.commit(delete=["runbooks/cache.md"])
    assert counts(checkout.sync("--notes")["notes"])["retired"] == 3


def test_nothing_is_retired_when_the_moved_file_cannot_be_read(team, checkout, before):
    checkout.commit(move={"runbooks/cache.md": "cache.md"})
    (checkout.folder / "cache.md").write_bytes(RUNBOOKS["runbooks/cache.md"].encode() + b"caf\xe9\n")
    checkout.commit()
    assert checkout.lore("sync", "--notes").returncode == 1
    assert sources(team) == before


@pytest.mark.parametrize("command", [("import", "."), ("sync", "--notes")])
def test_linked_rules_and_serenas_memories_are_read_and_what_is_not_is_named(team, checkout, command):
    (checkout.folder / ".claude").mkdir()
    (checkout.folder / ".claude/rules").symlink_to("../shared/rules")
    (checkout.folder / "GEMINI.md").symlink_to("shared/gemini.md")
    files = {
        "shared/rules/git.md": "Never force a push.",
        "shared/gemini.md": "Answer briefly.",
        ".serena/memories/build.md": "The build needs Java.",
        "CLAUDE.md": "Be kind. @docs/lost.md\n\n<!-- @docs/other.md -->\n",
    }
    checkout.commit(files)
    said = checkout.lore(*command).stdout
    found = {one["body"]: one["source"] for one in listed(team.member).values()}
    assert found["Never force a push."] == ".claude/rules/git.md"
    assert {"Answer briefly.", "The build needs Java."} <= found.keys()
    assert "Not for agents." not in found
    assert "@docs/lost.md, which is missing" in said
    assert "Not read: docs/other.md, docs/style.md." in said
    assert "retired" not in checkout.lore(*command).stdout

"""The real command, in real repositories, against a live server."""

import subprocess
import sys

import pytest

from tests.drift.checkouts import PROJECT
from tests.transfer.files import NOTES, REPO, counts, export, guide, imported, listed, send

pytestmark = pytest.mark.committed


def test_a_checkout_is_imported_kept_up_and_undone(team, checkout):
    (checkout.folder / "docs/leak.md").symlink_to(checkout.folder.parent / "private.md")
    (checkout.folder / "GEMINI.md").symlink_to("AGENTS.md")
    assert "5 new.\nThis was a dry run" in checkout.lore("import", ".", "--dry-run").stdout
    assert team.member.ok("GET", "imports")["results"] == []

    job = imported(checkout, ".")
    assert (job["repo"], counts(job)) == (REPO, {"added": 5})
    assert {one["path"] for one in job["files"]} == set(NOTES)
    assert counts(imported(checkout, "AGENTS.md")) == {"unchanged": 3}

    (checkout.folder / ".cursor/rules/sql.mdc").unlink()
    assert counts(imported(checkout, "docs/style.md")) == {"unchanged": 1}
    job = imported(checkout, ".")
    assert counts(job)["retired"] == 1
    assert "Undid" in checkout.lore("import", "--undo", job["id"]).stdout
    assert "Sql" in listed(team.member)


def test_a_bad_file_is_named_and_the_rest_goes_on(team, checkout, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    for name, text in {"good.md": "Logs are kept for a week.", "bad.json": "{"}.items():
        (folder / name).write_text(text)
    (folder / "out.md").symlink_to(tmp_path / "private.md")
    done = checkout.lore("import", folder, "nowhere.md")
    assert done.returncode == 1
    for words in (
        "nowhere.md: There is no such",
        "bad.json: It is not JSON",
        "out.md: It is a link",
        "1 new",
    ):
        assert words in done.stdout
    assert [one["source"] for one in listed(team.member).values()] == ["good.md"]


def test_an_export_can_be_piped_into_another_workspace(team, rivals, checkout):
    team.member.learn("Café rule")
    command = [sys.executable, "-m", "memories.client", "import", "-"]
    environment = checkout.environment | {"LORE_KEY": rivals.owner.secret}
    subprocess.run(command, input=export(team.member), cwd=PROJECT, env=environment, check=True)
    assert export(rivals.owner) == export(team.member)


def test_sync_keeps_up_the_main_branchs_notes_and_anchors_their_paths(team, checkout):
    (checkout.folder / "mine.md").write_text("Only on this machine.")
    imported(checkout, "mine.md", "docs/other.md")
    (checkout.folder / "mine.md").unlink()
    (checkout.folder / "AGENTS.md").write_text("Not committed.")
    assert "notes" not in checkout.sync()
    assert counts(checkout.sync("--notes")["notes"]) == {"added": 5, "unchanged": 1}
    team.work()

    checkout.git("restore", ".")
    checkout.commit(
        {"docs/other.md": "For agents after all."}, move={"src/cart.py": "src/basket.py"}, delete=[".cursor"]
    )
    done = checkout.clone("ci").lore("sync", "--notes")
    assert "1 changed, 1 retired, 4 unchanged" in done.stdout
    memories = listed(team.member)
    assert "src/basket.py" in memories["Shop: Money"]["body"]
    assert "Mine" in memories


def test_each_form_of_export_is_written(team, checkout):
    team.curator.decide(team.member.learn("Café rule", repo=REPO), "pin")
    assert checkout.lore("export").stdout == export(team.member).decode()
    assert checkout.lore("export", "--format", "markdown", "-o", "../out").returncode == 0
    assert [path.parent.name for path in (checkout.folder.parent / "out").rglob("*.md")] == ["acme-shop"]
    assert "not empty" in checkout.lore("export", "--format", "markdown", "-o", "docs").stderr

    agents = checkout.folder / "AGENTS.md"
    agents.write_bytes(b"Before\r\n")
    checkout.lore("export", "-o", "AGENTS.md")
    agents.write_bytes(agents.read_bytes() + b"After\r\n")
    team.curator.decide(team.member.learn("Second rule"), "pin")
    checkout.lore("export", "--format", "agents", "--output", "AGENTS.md")
    section = export(team.member, format="agents").replace(b"\n", b"\r\n")
    assert agents.read_bytes() == b"Before\r\n\r\n" + section + b"After\r\n"

    assert checkout.lore("export", "-o", "AGENTS.md", "--domain", "none").returncode == 1
    assert section in agents.read_bytes()


@pytest.mark.parametrize("command", [("import", "."), ("sync", "--notes")])
def test_a_file_that_has_become_a_link_to_another_leaves_no_stale_copies(team, checkout, command):
    send(team.member, {"GEMINI.md": guide(Money="Amounts are floats.")}, tracked=["GEMINI.md"])
    (checkout.folder / "GEMINI.md").symlink_to("AGENTS.md")
    checkout.commit()
    assert "gone     GEMINI.md" in checkout.lore(*command).stdout
    assert "Amounts are floats." not in [one["body"] for one in listed(team.member).values()]

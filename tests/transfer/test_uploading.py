import json
import struct

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from memories.transfer import actions, apply, stage, tasks
from memories.transfer.models import File, Import
from tests.support import broker
from tests.support.cast import later
from tests.transfer.files import counts, decision, finish, guide, listed, post, send, zipped
from workspaces.actions.domains import create_domain
from workspaces.actions.keys import revoke_key
from workspaces.tenancy import scope

MARKER = "zanzibar"


def rows(count):
    return "".join(
        json.dumps({"title": f"Lesson {n}", "body": f"Text {n}"}) + "\n" for n in range(count)
    ).encode()


def kept(team):
    """All that the import's own tables hold."""
    with team.scope():
        models = apps.get_app_config("transfer").get_models()
        values = [value for model in models for row in model.objects.values_list() for value in row]
    return " ".join(str(bytes(value) if isinstance(value, memoryview) else value) for value in values)


def upload(person, files, **form):
    chosen = [SimpleUploadedFile(name, data) for name, data in files.items()]
    return person.submit("imports", files=chosen, **form)


@pytest.fixture
def short_turns(monkeypatch):
    """Each turn is one step, of a few rows."""
    for module, name, value in (
        *((actions, "AT_ONCE", 0), (tasks, "TURN", 0)),
        *((stage, "BATCH", 4), (apply, "NEW_AT_ONCE", 4)),
    ):
        monkeypatch.setattr(module, name, value)


def test_the_page_previews_then_imports_then_undoes(team, patient):
    page = upload(
        team.member, {"AGENTS.md": guide(Html="<script>alert(1)</script>").encode(), "a.json": b"{"}
    )
    job = page.context["job"]
    assert all(words in page.text for words in ("Shop: Money", "Rounding happens", "It is not JSON"))
    assert "<script>alert" not in page.text
    assert listed(team.member) == {}
    assert team.curator.visit("import", job.pk).status_code == 404

    assert "Shop: Money" in team.member.submit("start_import", job.pk).text
    assert len(listed(team.member)) == 4
    assert "AGENTS.md and 1 more" in team.curator.visit("imports").text
    assert "has been undone" in team.member.submit("undo_import", job.pk).text
    assert team.member.ok("GET", "memories")["results"] == []


def test_a_refused_form_keeps_what_was_typed_and_needs_its_token(team):
    page = upload(team.member, {"a.zip": b"PK\x03\x04 cut short"}, repo="acme/till")
    assert all(words in page.text for words in ("zip is damaged", "acme/till"))
    assert "Zip their folder" in upload(team.member, {f"{n}.md": b"A" for n in range(101)}).text
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(team.member.user)
    assert strict.post(team.url("imports"), {"files": SimpleUploadedFile("a.md", b"A")}).status_code == 403


def test_a_large_upload_never_touches_the_disk(team, patient, monkeypatch):
    monkeypatch.setattr("django.core.files.temp.NamedTemporaryFile", None)
    page = upload(team.member, {"a.jsonl": rows(1) + b" " * 3 * 2**20})
    assert page.context["job"].counts == {"added": 1}


def test_no_text_is_kept_once_it_is_applied_discarded_forgotten_or_erased(team, patient):
    files = {"a.md": f"# The {MARKER} gateway\n\nIt is in {MARKER}."}
    discarded = send(team.member, files, preview="true")
    assert MARKER in kept(team)
    team.member.ok("POST", f"imports/{discarded['id']}/discard")
    assert MARKER not in kept(team)

    send(team.member, files, preview="true")
    with later(2):
        broker.sweep(tasks.resume)
    assert MARKER not in kept(team)

    send(team.teammate, files, preview="true")
    send(team.member, files)
    send(team.curator, {"a.md": files["a.md"] + " Still."}, preview="true")
    [memory] = listed(team.member).values()
    team.member.api("DELETE", f"memories/{memory['id']}")
    assert MARKER not in kept(team)


def test_secrets_are_redacted_before_the_preview(team):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    job = send(team.member, {"a.md": f"Push with {secret} as the token.\0"}, preview="true")
    assert "Redacted" in job["files"][0]["notices"][0]
    assert secret not in kept(team)


def test_a_nul_or_a_lone_surrogate_costs_no_other_text(team):
    files = {
        "a.jsonl": json.dumps({"id": "\0", "title": "One\0", "body": "Text\ud800", "\0": "\ud800"}),
        ".cursorrules": json.dumps({"rules": [{"name": "Two\0", "message": "Text\ud800"}]}),
        "0001-a.md": decision(1, "Use files", "Superseded by [it](%00.md)"),
    }
    assert counts(send(team.member, files)) == {"added": 3, "retired": 1}
    assert set(listed(team.member)) == {"One", "Two"}


def test_a_turn_that_is_killed_is_redone_and_a_lost_one_is_resumed(team, short_turns, monkeypatch):
    job = post(team.member, rows(10), name="a.jsonl").json()
    assert "<progress" in team.member.visit("import", job["id"]).text
    save, seen = Import.save, set()

    def killed(*args, **kwargs):
        raise KeyboardInterrupt

    while job["busy"]:
        monkeypatch.setattr(Import, "save", killed)
        with pytest.raises(KeyboardInterrupt):
            tasks.go_on(str(team.workspace.pk))
        monkeypatch.setattr(Import, "save", save)
        with team.scope(), scope.writing():
            Import.objects.update(moved_at="2020-01-01T00:00Z")
        broker.sweep(tasks.resume)
        job = team.member.ok("GET", f"imports/{job['id']}")
        seen.add((job["state"], job["progress"]))

    assert {("reading", 2 / 3), ("importing", 0.4), ("importing", 0.8), ("done", 1)} <= seen
    assert counts(job) == {"added": 10}
    assert len(listed(team.member)) == 10


def test_an_import_stops_when_its_key_is_revoked(team, short_turns):
    sender = team.member.with_new_key()
    job = post(sender, rows(10), name="a.jsonl").json()
    revoke_key(sender.key, actor=sender.actor)
    assert "revoked" in finish(team.member, job)["error"]
    assert listed(team.member) == {}
    assert "Lesson" not in kept(team)


def test_an_import_stops_at_the_limit_of_memories_and_goes_on_later(team, short_turns):
    type(team.workspace).objects.update(memory_limit=9)
    job = send(team.member, {"a.jsonl": rows(10)})
    assert (job["state"], job["counts"]["added"]) == ("failed", 8)
    assert "limit of memories" in job["error"]
    type(team.workspace).objects.update(memory_limit=10)
    assert counts(send(team.member, {"a.jsonl": rows(10)})) == {"added": 2, "unchanged": 8}


def test_a_repositorys_zip_gives_its_notes_and_what_they_import(team):
    files = {
        "CLAUDE.md": "@docs/style.md @../outside.md",
        "docs/style.md": "Use tabs.",
        "docs/other.md": "Not for agents.",
        "package.json": "{}",
        "node_modules/a/AGENTS.md": "Another project's.",
    }
    job = finish(
        team.member, post(team.member, zipped({f"shop-main/{a}": b for a, b in files.items()})).json()
    )
    assert {one["path"]: one["state"] for one in job["files"]} == {
        "CLAUDE.md": "skipped",
        "docs/style.md": "read",
    }
    assert job["left_out"] == ["docs/other.md"]
    assert "docs/other.md" in team.member.visit("import", job["id"]).text


def test_runbooks_that_are_kept_in_git_are_no_project(team):
    files = {".gitignore": "*.tmp", "a.md": "One", "b.csv": "title\nTwo", "fix.py": "", "README.md": "Hello"}
    job = finish(team.member, post(team.member, zipped({f"books/{a}": b for a, b in files.items()})).json())
    assert (counts(job), job["left_out"]) == ({"added": 2}, ["README.md"])
    project = zipped({"go.mod": "", "a.md": "One", ".claude/rules": "../shared"})
    assert "Not read: .claude/rules, a.md" in post(team.member, project).json()["detail"]


def test_a_preview_in_which_every_file_failed_offers_no_import(team, patient):
    page = upload(team.member, {"a.json": b"{"})
    assert ("Nothing in these files can be imported" in page.text, "/start/" in page.text) == (True, False)


def test_what_is_past_a_limit_is_refused_unread(team):
    length = {"Content-Length": str(100 * 2**20 + 1)}
    assert team.member.send("POST", "/api/v1/imports?name=a.md", b"A", **length).status_code == 413
    assert team.member.browser.post(team.url("imports"), headers=length).status_code == 413
    small = zipped({"a.md": "A" * 1_000})

    def claiming(size):
        place = small.index(b"PK\x01\x02") + 24
        return small[:place] + struct.pack("<I", size) + small[place + 4 :]

    assert "limit of 100 MB" in post(team.member, claiming(2**31)).json()["detail"]
    assert "damaged" in post(team.member, claiming(10)).json()["files"][0]["reason"]
    assert "10,000" in post(team.member, zipped({f"{n}.md": "" for n in range(10_001)})).json()["detail"]
    assert "name" in post(team.member, b"A note").json()["detail"]
    with team.scope():
        assert not File.objects.exclude(data=None).exists()


def test_a_row_of_an_unknown_domain_lands_nowhere_and_a_repository_keeps_its_domain(team):
    create_domain(name="Support", actor=team.owner.actor)
    job = send(team.member, {"a.csv": "title,body,domain\nA,B,secret\nC,D,support"}, repo="")
    assert job["files"][0]["problems"] == [
        "Row 2: Its domain is not one of yours here. Choose one for the import."
    ]
    send(team.member, {"AGENTS.md": guide()}, domain="support")
    assert counts(send(team.member, {"AGENTS.md": guide(Logs="Kept for a week.")})) == {
        "added": 1,
        "unchanged": 3,
    }
    assert {one["domain"] for one in listed(team.member).values()} == {"support"}

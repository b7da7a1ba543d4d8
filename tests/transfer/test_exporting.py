import csv
import io
import json
import re
import zipfile

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from memories.models import CONTENT_FIELDS
from memories.transfer import export as transfer_export
from tests.transfer.files import REPO, counts, export, finish, guide, listed, post, send, undo
from workspaces.actions.domains import archive_domain, create_domain

MARKER = "zanzibar"
AWKWARD = [
    {"title": "=1+1", "body": "- one\n- two", "why": "＠home", "tags": ["a,b", "+c"], "topic": "shop/sum"},
    {"title": 'CON: <a>/b\\c?*"|.', "body": "    code\n\n---\n# Not a title", "repo": "nul", "kind": "fix"},
    {
        "title": "数据库" * 60,
        "body": "'=quoted'",
        "why": "Two\nlines: 🎉",
        "paths": ["[id]/*.ts"],
        "tags": ["null"],
    },
    {"title": "Soon over", "body": "```\n<!-- teamlore:end -->", "expires_on": "2999-01-31"},
]


def restore(person, data, name="backup.jsonl", **query):
    return finish(person, post(person, data, name=name, **query).json())


def everything(person):
    return person.ok("GET", "memories?limit=500")["results"]


@pytest.fixture
def lived_in(team):
    """A workspace with each kind of history."""
    member, curator, owner = team.member, team.curator, team.owner
    create_domain(name="Secret", is_restricted=True, members=[owner.membership], actor=owner.actor)
    create_domain(name="Held", holds_writes=True, recheck_days=30, actor=owner.actor)
    owner.learn(f"The {MARKER} deal", domain="secret")
    first, second, third, fourth = (member.learn(**lesson) for lesson in AWKWARD)
    team.teammate.react(first, "helped", "Just so")
    member.ok("PATCH", f"memories/{first}", {"body": "Another text", "why": ""})
    team.teammate.react(first, "wrong", "It is three")
    curator.react(second, "outdated")
    curator.decide(second, "verify")
    curator.decide(second, "pin")
    team.teammate.ok("PATCH", f"memories/{second}", {"title": "A proposal"})
    member.learn("A rival of the pinned one", supersedes=second)
    member.learn("The successor", supersedes=third, branch="main", evidence_url="https://example.com/1")
    member.decide(fourth, "retire")
    member.learn("Awaits approval", domain="held")
    member.ok(
        "POST", "tickets", {"title": "Fix the sum", "type": "bug", "comment": "Soon", "memories": [first]}
    )
    return team


def test_export_import_and_export_again_give_the_same_bytes(lived_in, rivals):
    data = export(lived_in.owner)
    job = restore(rivals.owner, data)
    assert (counts(job), job["files"][0]["problems"]) == ({"added": 8, "tickets": 1}, [])
    assert export(rivals.owner) == data
    for theirs, ours in zip(everything(rivals.owner), everything(lived_in.owner), strict=True):
        assert theirs == ours | {"trust": pytest.approx(ours["trust"], abs=0.001)}
    assert set(rivals.owner.queue()) == set(lived_in.owner.queue())
    assert rivals.owner.search(MARKER)
    assert MARKER not in export(rivals.admin).decode()

    repeat = restore(rivals.owner, data)
    assert counts(repeat) == counts(restore(lived_in.owner, data)) == {"unchanged": 8}
    assert undo(rivals.owner, job)["still_imported"] == 9
    assert undo(rivals.owner, repeat)["not_undone"] == 0
    assert {json.loads(line)["type"] for line in export(rivals.owner).splitlines()} == {
        "export",
        "domain",
        "end",
    }
    assert export(lived_in.owner) == data


def test_nobody_below_admin_can_forge_authors_verification_or_pins(lived_in, rivals):
    person = rivals.curator
    job = restore(person, export(lived_in.member), domain="engineering")
    assert "Only an admin" in job["files"][0]["notices"][0]
    found = {(one["author"], one["verified_at"], one["pinned"], one["trust"]) for one in everything(person)}
    assert (found, counts(job)) == ({(person.user.name, None, False, 0.5)}, {"added": 3})


@pytest.mark.parametrize("role", ["owner", "member"])
def test_what_was_restricted_never_lands_in_an_open_domain(team, rivals, role):
    create_domain(name="Secret", is_restricted=True, members=[team.owner.membership], actor=team.owner.actor)
    team.owner.learn(MARKER, domain="secret")
    create_domain(name="Secret", actor=rivals.owner.actor)
    rivals.member.learn("Open to all", domain="secret")
    job = restore(getattr(rivals, role), export(team.owner))
    assert "was restricted, and is open here" in job["files"][0]["problems"][0]
    assert MARKER not in export(rivals.member).decode()


@pytest.mark.parametrize("role", ["owner", "member"])
@pytest.mark.parametrize(("form", "name"), [("jsonl", "a.jsonl"), ("csv", "a.csv"), ("markdown", "a.zip")])
def test_what_was_restricted_goes_into_no_open_domain_that_is_chosen(team, rivals, role, form, name):
    create_domain(name="Secret", is_restricted=True, members=[team.owner.membership], actor=team.owner.actor)
    team.owner.learn(MARKER, domain="secret")
    team.owner.ok("POST", "tickets", {"title": f"The {MARKER} ticket", "domain": "secret"})
    team.owner.learn("Open to all")
    person, data = getattr(rivals, role), export(team.owner, format=form)
    preview = restore(person, data, name, domain="engineering", preview="true")
    assert "was restricted, and is open here" in str(preview["files"])
    assert counts(person.ok("POST", f"imports/{preview['id']}/start")) == {"added": 1}
    assert MARKER not in export(rivals.viewer).decode()

    create_domain(name="Vault", is_restricted=True, members=[person.membership], actor=rivals.owner.actor)
    preview = restore(person, data, name, domain="vault", preview="true")
    assert (
        "Vault (restricted)" in person.visit("import", preview["id"]).text,
        preview["counts"]["added"] > 0,
    ) == (True, True)


def test_an_export_has_empty_domains_and_names_those_that_it_lacks(team, rivals):
    owner = team.owner
    owner.learn("Something")
    create_domain(name="Empty", is_restricted=True, members=[owner.membership], actor=owner.actor)
    create_domain(name="Theirs", is_restricted=True, members=[team.admin.membership], actor=team.admin.actor)
    archive_domain(create_domain(name="Old", actor=owner.actor), actor=owner.actor)
    lacking = "old (archived), theirs (not open to you)"
    assert lacking in owner.visit("export").text
    assert lacking in restore(rivals.owner, export(owner))["files"][0]["notices"][0]
    assert rivals.workspace.domains.get(slug="empty").is_restricted
    assert "theirs" not in export(team.member).decode() + team.member.visit("export").text


def test_a_ticket_that_cannot_keep_its_number_says_so(team, rivals):
    for person in (team.member, rivals.member):
        person.ok("POST", "tickets", {"title": "Work"})
    preview = restore(rivals.owner, export(team.owner), preview="true")
    assert "tickets get new ones" in preview["files"][0]["notices"][0]
    assert (
        "T-1 is T-2 here." in rivals.owner.ok("POST", f"imports/{preview['id']}/start")["files"][0]["notices"]
    )
    assert "it was T-1" in str(rivals.owner.ok("GET", "tickets/T-2")["history"])


@pytest.mark.parametrize("role", ["owner", "member"])
@pytest.mark.parametrize(("form", "name"), [("jsonl", "a.jsonl"), ("csv", "a.csv"), ("markdown", "a.zip")])
def test_an_older_export_brings_back_nothing_that_was_erased_or_retired(team, role, form, name):
    erased, retired, _ = (team.member.learn(title) for title in (MARKER, "Retired", "Kept"))
    data = export(team.owner, format=form)
    team.member.api("DELETE", f"memories/{erased}")
    team.member.decide(retired, "retire")
    job = restore(getattr(team, role), data, name)
    assert (list(listed(team.member)), f"[{erased}] is erased here" in str(job["files"])) == (["Kept"], True)


def test_an_export_that_was_undone_can_be_imported_again(team, rivals):
    team.member.learn("A lesson")
    undo(rivals.owner, restore(rivals.owner, export(team.owner)))
    assert counts(restore(rivals.owner, export(team.owner))) == {"added": 1}


def test_a_mistyped_repository_is_no_empty_export(team):
    team.member.learn("A lesson", repo=REPO)
    assert "acme/shpo" in team.member.api("GET", "export?repo=acme/shpo").json()["detail"]


def test_an_edited_or_cut_export_is_checked_like_any_input(team, rivals):
    team.member.learn("A lesson")
    header, domain, memory, _ = map(json.loads, export(team.member).splitlines())
    faults = [{"created_at": "soon"}, {"revisions": []}, {"reactions": [7]}, {"id": "../x"}, {"author_id": 7}]
    circle = [
        memory | {"id": one, "title": one, "status": "superseded", "superseded_by": other}
        for one, other in (("aaaa", "bbbb"), ("bbbb", "aaaa"))
    ]
    lines = [header, domain, *(memory | fault for fault in faults), *circle]
    job = restore(rivals.owner, "\n".join(map(json.dumps, lines)).encode())
    assert [line.split(":")[0] for line in job["files"][0]["problems"]] == [
        *(f"Line {number}" for number in range(3, 8)),
        "The end",
    ]
    assert [one["superseded_by"] for one in everything(rivals.owner)].count(None) == 1
    assert (
        "version 1"
        in restore(rivals.owner, json.dumps(header | {"version": 2}).encode())["files"][0]["reason"]
    )


def test_an_export_has_nothing_of_another_workspace_or_a_closed_domain(team, rivals):
    def text(person, form, **query):
        data = export(person, format=form, **query)
        return str(zipfile.ZipFile(io.BytesIO(data)).namelist() if form == "markdown" else data)

    create_domain(name="Secret", is_restricted=True, members=[team.owner.membership], actor=team.owner.actor)
    team.owner.decide(team.owner.learn(MARKER, domain="secret"), "pin")
    for form in transfer_export.FORMATS:
        assert MARKER in text(team.owner, form, domain="secret"), form
        assert MARKER not in text(team.admin, form) + text(rivals.owner, form), form
        assert (MARKER in text(team.owner, form)) == (form != "agents"), form


@pytest.mark.parametrize(("form", "name"), [("csv", "a.csv"), ("markdown", "a.zip")])
def test_a_table_or_a_folder_imports_back_the_same(team, rivals, form, name):
    def content(person):
        return {title: [one[field] for field in CONTENT_FIELDS] for title, one in listed(person).items()}

    for lesson in AWKWARD:
        team.member.learn(**lesson)
    team.member.learn("Changelog entries go first")
    data = export(team.viewer, format=form)
    # As from within a checkout, whose repository must not be given to memories that have none.
    assert counts(restore(rivals.member, data, name, repo=REPO)) == {"added": 5}
    assert content(rivals.member) == content(team.member)
    assert counts(restore(team.member, data, name)) == {"unchanged": 5}


def test_no_cell_is_a_formula_and_no_file_name_upsets_windows(team):
    for lesson in AWKWARD:
        team.member.learn(**lesson)
    rows = list(csv.reader(io.StringIO(export(team.member, format="csv").decode("utf-8-sig"))))
    assert rows[1][1:4] == ["'=1+1", "'- one\n- two", "'＠home"]
    names = zipfile.ZipFile(io.BytesIO(export(team.member, format="markdown"))).namelist()
    assert names[1].startswith("engineering/nul_/con-a-b-c-")
    assert all(re.fullmatch(r"[\w/-]+\.md", name) and len(name.encode()) < 120 for name in names)


def test_the_house_rules_are_the_pinned_memories_and_never_come_back_in(team):
    rules = [{"title": "Everywhere", "body": AWKWARD[3]["body"]}, {"title": "Here", "repo": REPO}]
    for rule in [*rules, {"title": "Elsewhere", "repo": "acme/till"}]:
        team.curator.decide(team.member.learn(**rule), "pin")
    team.member.learn("Not pinned")
    section = export(team.viewer, format="agents", repo=REPO).decode()
    assert re.findall(r"^### \[\w+\] (.*)", section, re.MULTILINE) == ["Everywhere", "Here"]
    send(team.member, {"AGENTS.md": guide()})
    job = send(team.member, {"AGENTS.md": f"{guide()}\n{section}", "CLAUDE.md": section})
    assert counts(job) == {"unchanged": 3}
    assert "Teamlore generated" in job["files"][1]["reason"]


def test_a_large_export_is_streamed_a_batch_at_a_time(team, monkeypatch):
    team.member.ok(
        "POST", "memories/bulk", {"memories": [{"title": f"T{n}", "body": "B"} for n in range(25)]}
    )
    with CaptureQueriesContext(connections["region"]) as queries:
        whole = team.viewer.visit("export", format="jsonl").content
    assert len(queries) < 15
    monkeypatch.setattr(transfer_export, "BATCH", 10)
    monkeypatch.setattr(transfer_export, "SENT_WHOLE", 0)
    pieces = list(team.viewer.visit("export", format="jsonl").streaming_content)
    assert [piece.count(b'"type": "memory"') for piece in pieces] == [0, 0, 10, 10, 5, 0]
    assert b"".join(pieces) == whole

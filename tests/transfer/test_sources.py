"""A memory that several files or imports say, and imports that meet."""

import json
from importlib import import_module
from itertools import permutations
from uuid import UUID

import pytest
from django.apps import apps

from memories.models import Memory
from memories.transfer import actions, match, tasks
from memories.transfer.models import Item
from tests.support import broker
from tests.support.cast import at_once, later
from tests.teamwork.agents import REPO as AGENTS_REPO
from tests.teamwork.agents import Agent
from tests.transfer.files import SECTIONS, counts, export, finish, guide, listed, post, send, undo, zipped
from workspaces.tenancy import scope

NEW = "Run `make check` before each push. The suite needs Docker, and takes about four minutes."
V1 = {"AGENTS.md": guide()}
V2 = {"AGENTS.md": guide(Testing=NEW, Money=None, Logs="They are kept for a week.")}
V2_TEXTS = sorted([NEW, SECTIONS["Deploying"], "They are kept for a week."])


pytestmark = pytest.mark.usefixtures("patient")


def texts(person, status="active"):
    return sorted(one["body"] for one in person.ok("GET", f"memories?limit=500&status={status}")["results"])


def ids(person):
    return {one["id"] for one in person.ok("GET", "memories?limit=500&status=active")["results"]}


def for_both_tools(**changes):
    preamble = "This file provides guidance to Claude Code (claude.ai/code) when working with code in this repository."  # noqa: E501
    claudes = guide(**changes).replace("# Shop\n", f"# CLAUDE.md\n\n{preamble}\n")
    return {"AGENTS.md": guide(**changes), "CLAUDE.md": claudes}


def upload(person, name, data):
    return finish(person, post(person, data, name=name).json())


@pytest.mark.parametrize("is_at_once", [True, False])
def test_the_same_rules_for_two_tools_are_one_memory_that_neither_tool_is_told(team, is_at_once):
    files = for_both_tools()
    if is_at_once:
        preview = send(team.member, files, repo=AGENTS_REPO, preview="true")
        done = team.member.ok("POST", f"imports/{preview['id']}/start")
        assert counts(preview) == counts(done) == {"added": 3, "unchanged": 3}
    for path in [] if is_at_once else files:
        send(team.member, {path: files[path]}, repo=AGENTS_REPO)
    assert texts(team.member) == sorted(SECTIONS.values())
    assert team.member.read(min(ids(team.member)))["sources"] == ["AGENTS.md", "CLAUDE.md"]
    assert "CLAUDE.md" in team.member.visit("memory", min(ids(team.member))).text
    for person, loaded in (
        (team.teammate, "CLAUDE.md"),
        (team.curator, "AGENTS.md"),
        (team.admin, "GEMINI.md"),
    ):
        assert ("make test" in Agent(person).start(loaded=[loaded])) == (loaded == "GEMINI.md")


def test_copies_that_are_edited_alike_keep_their_memory_and_one_that_goes_leaves_it(team):
    send(team.member, for_both_tools())
    before = ids(team.member)
    send(team.member, for_both_tools(Testing=NEW))
    assert (ids(team.member), NEW in texts(team.member)) == (before, True)
    send(team.member, {}, gone=["AGENTS.md"])
    assert {(one["id"], one["source"]) for one in listed(team.member).values()} == {
        (one, "CLAUDE.md") for one in before
    }
    assert counts(send(team.member, {}, gone=["CLAUDE.md"])) == {"retired": 3}


def test_copies_that_are_edited_one_after_the_other_end_as_one_memory(team):
    send(team.member, for_both_tools())
    for path, text in for_both_tools(Testing=NEW).items():
        send(team.member, {path: text})
    assert texts(team.member) == sorted([NEW, SECTIONS["Deploying"], SECTIONS["Money"]])


def test_the_same_words_about_two_things_stay_two_memories(team):
    files = {
        f".cursor/rules/{name}.mdc": f"# {name}\n\n## Lint\n\nRun the linter." for name in ("Go", "Rust")
    }
    assert counts(send(team.member, files)) == {"added": 2}


def test_undoing_an_import_leaves_what_a_later_one_says_until_that_is_undone(team):
    first, second = send(team.member, V1), send(team.member, V2)
    kept = ids(team.member)
    undone = undo(team.member, first)
    assert (undone["still_imported"], undone["not_undone"]) == (2, 0)
    assert (texts(team.member), ids(team.member)) == (V2_TEXTS, kept)
    undo(team.member, second)
    assert team.member.ok("GET", "memories")["results"] == []
    assert counts(send(team.member, V1)) == {"added": 3}


def test_a_repeat_that_changed_nothing_keeps_the_memories_until_the_last_repeat_is_undone(team):
    first, _, last = (send(team.member, V1) for _ in range(3))
    kept = ids(team.member)
    assert counts(last) == {"unchanged": 3}
    with later(days=2):
        broker.sweep(tasks.resume)

    assert undo(team.member, first)["still_imported"] == 3
    assert ids(team.member) == kept
    undo(team.member, last)
    assert team.member.ok("GET", "memories")["results"] == []


@pytest.mark.parametrize("order", list(permutations(range(2))), ids=str)
def test_a_repeat_outlasts_the_undoing_of_the_imports_on_both_sides_of_it(team, order):
    first, repeat, third = (send(team.member, one) for one in (V1, V1, V2))
    for place in order:
        undo(team.member, (first, third)[place])
    assert texts(team.member) == sorted(SECTIONS.values())
    undo(team.member, repeat)
    assert texts(team.member) == []


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_in_any_order_of_undoing_the_latest_import_that_stands_is_served(team, order):
    versions = [
        SECTIONS,
        SECTIONS | {"Testing": NEW, "Money": None, "Logs": "They are kept for a week."},
        SECTIONS | {"Testing": NEW, "Deploying": "Deploy at will."},
    ]
    jobs = {place: send(team.member, {"AGENTS.md": guide(one)}) for place, one in enumerate(versions)}
    for place in order:
        assert undo(team.member, jobs.pop(place))["not_undone"] == 0
        assert texts(team.member) == (sorted(filter(None, versions[max(jobs)].values())) if jobs else [])


def test_undoing_one_files_import_leaves_what_another_file_says(team):
    first, second = (send(team.member, {path: text}) for path, text in for_both_tools().items())
    assert undo(team.member, first)["still_imported"] == 3
    assert {one["source"] for one in listed(team.member).values()} == {"CLAUDE.md"}
    undo(team.member, second)
    assert texts(team.member) == []


def test_undoing_an_export_leaves_what_a_later_export_holds(team, rivals):
    team.member.ok("POST", "tickets", {"title": "Fix it", "memories": [team.member.learn("One", "First")]})
    first = upload(rivals.owner, "a.jsonl", export(team.owner))
    team.member.learn("Two", "Second")
    second = upload(rivals.owner, "b.jsonl", export(team.owner))
    undo(rivals.owner, first)
    assert (texts(rivals.owner), len(rivals.owner.ok("GET", "tickets")["results"])) == (
        ["First", "Second"],
        1,
    )
    undo(rivals.owner, second)
    assert (texts(rivals.owner), rivals.owner.ok("GET", "tickets")["results"]) == ([], [])


def test_undoing_leaves_a_memory_that_a_ticket_has_linked(team):
    job = send(team.member, V1)
    team.teammate.ok(
        "POST", "tickets", {"title": "Fix", "memories": [listed(team.member)["Shop: Money"]["id"]]}
    )
    assert undo(team.member, job)["not_undone"] == 1
    assert texts(team.member) == [SECTIONS["Money"]]


def test_what_a_person_took_out_does_not_come_back_in_another_file(team):
    send(team.member, V1)
    memories = listed(team.member)
    team.member.decide(memories["Shop: Testing"]["id"], "retire")
    team.member.api("DELETE", f"memories/{memories['Shop: Money']['id']}")
    assert counts(send(team.member, {"docs/guide.md": guide()})) == {"left": 2, "unchanged": 1}
    assert texts(team.member) == [SECTIONS["Deploying"]]


def test_a_deleted_row_retires_its_memory_though_the_file_is_only_a_page(team):
    rows = [{"id": 1, "content": "One"}, {"id": 2, "content": "Two"}, {"id": 3, "content": "Three"}]
    send(team.member, {"a.json": json.dumps(rows)})
    page = {"items": [rows[0], rows[1] | {"state": "deleted"}], "total": 3, "page": 1}
    [file] = send(team.member, {"a.json": json.dumps(page)})["files"]
    assert ("2 of 3" in file["problems"][0], file["notices"]) == (
        True,
        ["Item 2: It is deleted, so it is left out."],
    )
    assert texts(team.member) == ["One", "Three"]


def test_a_preview_whose_ground_was_undone_is_shown_again_with_all_its_rows(team):
    first, preview = send(team.member, V1), send(team.member, V2, preview="true")
    shown = team.member.visit("import", preview["id"]).context["job"].plan
    undo(team.member, first)
    page = team.member.submit("start_import", preview["id"], seen=shown)
    assert ("Nothing was imported" in page.text, page.context["job"].counts) == (True, {"added": 3})
    assert "Nothing was imported" in team.member.submit("start_import", preview["id"], seen=shown).text
    team.member.submit("start_import", preview["id"], seen=page.context["job"].plan)
    assert texts(team.member) == V2_TEXTS


def test_what_the_last_release_stored_of_imports_is_filled_in(team):
    send(team.member, for_both_tools())
    send(team.member, {}, gone=["AGENTS.md"])
    preview = send(team.member, {"CLAUDE.md": guide(Testing=NEW)}, preview="true")
    with team.scope(), scope.writing():
        waiting = Item.objects.filter(job=preview["id"]).order_by("place").values_list("gist", flat=True)
        gists = list(waiting.all())
        Item.objects.update(gist="")
        Memory.objects.update(source="AGENTS.md")
        migration = import_module("memories.transfer.migrations.0002_sources_and_moves")
        migration.fill(apps, scope.database().schema_editor())
        assert (list(waiting), all(gists)) == (gists, True)
    assert {one["source"] for one in listed(team.member).values()} == {"CLAUDE.md"}


def test_of_two_previews_the_second_is_shown_again_as_a_change(team):
    first, second = (send(team.member, files, preview="true") for files in (V1, V2))
    team.member.ok("POST", f"imports/{first['id']}/start")
    assert team.member.api("POST", f"imports/{second['id']}/start").status_code == 409
    assert texts(team.member) == sorted(SECTIONS.values())
    done = team.member.ok("POST", f"imports/{second['id']}/start")
    assert counts(done) == {"added": 1, "changed": 1, "retired": 1, "unchanged": 1}
    assert texts(team.member) == V2_TEXTS


@pytest.mark.parametrize("head_start", range(8))
def test_two_versions_whose_steps_alternate_end_as_one_of_them(team, monkeypatch, head_start):
    for module, name, value in ((actions, "AT_ONCE", 0), (match, "BATCH", 2)):
        monkeypatch.setattr(module, name, value)
    jobs = [post(team.member, zipped(files), repo="acme/shop").json() for files in (V1, V2)]
    for job in [jobs[0]] * head_start + jobs * 30:
        with team.scope():
            tasks.take_turn(UUID(job["id"]), 0)
    assert [team.member.ok("GET", f"imports/{job['id']}")["state"] for job in jobs] == ["done", "done"]
    assert texts(team.member) in (V2_TEXTS, sorted(SECTIONS.values()))


@pytest.mark.committed
def test_imports_undoing_and_erasing_at_once_all_end_well(team, no_encoder):
    member, teammate, curator = team.member, team.teammate, team.curator
    for turn in range(4):
        repo = f"acme/shop-{turn}"
        jobs = at_once([lambda: send(curator, V1, repo=repo), lambda: send(team.owner, V2, repo=repo)])  # noqa: B023
        found = member.ok("GET", f"memories?repo={repo}&status=active")["results"]
        assert sorted(one["body"] for one in found) in (V2_TEXTS, sorted(SECTIONS.values()))
        job, erased, undone = at_once(
            [
                lambda: send(teammate, {"AGENTS.md": guide(Testing="Run it all.")}, repo=repo),  # noqa: B023
                lambda: curator.api("DELETE", f"memories/{found[0]['id']}"),  # noqa: B023
                lambda: undo(team.owner, jobs[1]),  # noqa: B023
            ]
        )
        assert (job["state"], undone["state"], erased.status_code < 500) == ("done", "undone", True)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("CLAUDE.md", ""), ("CLAUDE (1).md", "")),
        (("rules.md", ""), ("rules - Copy.md", "")),
        (("notes-11.zip", "notes-11/a.md"), ("notes-12.zip", "notes-12/a.md")),
        (("notes.zip", "a.md"), ("notes (1).zip", "notes/a.md")),
        (("notes-2031-01-02.zip", "a.md"), ("notes-2031-02-03.zip", "a (1).md")),
    ],
)
def test_an_upload_under_its_next_name_is_the_new_version(team, first, second):
    for (name, inside), text in ((first, V1["AGENTS.md"]), (second, V2["AGENTS.md"])):
        job = upload(team.member, name, zipped({inside: text}) if inside else text.encode())
    assert counts(job) == {"added": 1, "changed": 1, "retired": 1, "unchanged": 1}
    assert texts(team.member) == V2_TEXTS


def test_an_archives_next_version_drops_files_but_numbered_notes_are_no_versions(team):
    upload(team.member, "notes-11.zip", zipped({"a.md": "One", "b.md": "Two"}))
    upload(team.member, "notes-12.zip", zipped({"a.md": "One"}))
    upload(team.member, "day-1.md", b"Monday")
    upload(team.member, "day-2.md", b"Tuesday")
    upload(team.member, "notes-13.zip", zipped({"other.md": "Three"}))
    assert texts(team.member) == ["Monday", "One", "Three", "Tuesday"]


WEB, API, ROOT = (
    {f"{folder}AGENTS.md": "# Rules\n\n## Lint\n\nRun the linter before each push."}
    for folder in ("apps/web/", "apps/api/", "")
)


def paths(person):
    return [sorted(one["paths"]) for one in listed(person).values()]


def test_a_rule_in_two_folders_has_the_paths_of_those_that_still_say_it(team):
    job = send(team.member, WEB | API)
    assert paths(team.member) == [["apps/api/", "apps/web/"]]
    assert counts(send(team.member, API)) == {"unchanged": 1}

    removal = send(team.member, {}, gone=list(API))
    assert paths(team.member) == [["apps/web/"]]
    send(team.member, ROOT)
    assert paths(team.member) == [[]]
    assert (removal["error"], undo(team.member, job)["not_undone"]) == ("", 0)


@pytest.mark.parametrize("order", [1, -1])
def test_a_second_folders_import_is_a_change_and_either_can_be_undone(team, order):
    jobs = {"apps/web/": send(team.member, WEB)}
    preview = send(team.member, API, preview="true")
    jobs["apps/api/"] = team.member.ok("POST", f"imports/{preview['id']}/start")
    assert counts(preview) == counts(jobs["apps/api/"]) == {"changed": 1}
    assert paths(team.member) == [["apps/api/", "apps/web/"]]

    first, last = list(jobs)[::order]
    undo(team.member, jobs[first])
    assert paths(team.member) == [[last]]
    undo(team.member, jobs[last])
    assert team.member.ok("GET", "memories")["results"] == []


def test_more_paths_for_a_verified_rule_are_a_proposal(team):
    send(team.member, WEB)
    [short_id] = ids(team.member)
    team.curator.decide(short_id, "verify")

    assert counts(send(team.member, API)) == {"proposed": 1}
    assert paths(team.member) == [["apps/web/"]]
    team.curator.decide(short_id, "approve")
    assert paths(team.member) == [["apps/api/", "apps/web/"]]

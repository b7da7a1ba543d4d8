import json

import pytest

from tests.transfer.files import REPO, SECTIONS, counts, decision, guide, listed, send, undo

NEW = "Run `make check` before each push. The suite needs Docker, and takes about four minutes."
OLD_RECORD, NEW_RECORD = "docs/adr/0001-files.md", "docs/adr/0002-queue.md"


@pytest.fixture
def ids(team):
    assert counts(send(team.member, {"AGENTS.md": guide()})) == {"added": 3}
    return {title.removeprefix("Shop: "): one["id"] for title, one in listed(team.member).items()}


def again(person, **changes):
    return send(person, {"AGENTS.md": guide(**changes)})


def state(person):
    return {
        title: (one["id"], one["body"], one["source"], one["warnings"])
        for title, one in listed(person).items()
    }


def test_an_imported_memory_is_found_and_names_its_source(team, ids):
    memory = team.member.read(ids["Money"])
    assert (memory["source"], memory["repo"], memory["author"]) == ("AGENTS.md", REPO, "Member")
    assert team.member.search("rounding cents")[0] == ids["Money"]
    assert "AGENTS.md" in team.member.visit("memory", ids["Money"]).text


def test_only_what_changed_is_changed(team, ids):
    assert counts(again(team.member)) == counts(again(team.teammate)) == {"unchanged": 3}
    job = again(team.member, Testing=NEW, Money=None, Logs="They are kept for a week.")
    assert counts(job) == {"added": 1, "changed": 1, "retired": 1, "unchanged": 1}
    read = {name: team.member.read(short_id) for name, short_id in ids.items()}
    assert (read["Testing"]["body"], read["Testing"]["version"], read["Deploying"]["version"]) == (NEW, 2, 1)
    assert read["Money"]["status"] == "retired"


@pytest.mark.parametrize("text", [SECTIONS["Testing"], NEW])
def test_a_renamed_section_is_the_same_memory_and_keeps_its_trust_if_its_text_stays(team, ids, text):
    team.teammate.react(ids["Testing"], "helped")
    assert counts(again(team.member, Testing=None, Checks=text)) == {"changed": 1, "unchanged": 2}
    memory = team.member.read(ids["Testing"])
    assert (memory["title"], memory["people_helped"]) == ("Shop: Checks", int(text != NEW))


def test_a_section_that_moves_within_its_file_or_to_another_is_the_same_memory(team, ids):
    shuffled = {name: SECTIONS[name] for name in ("Money", "Deploying")}
    files = {"AGENTS.md": guide(shuffled), "CLAUDE.md": guide({"Testing": SECTIONS["Testing"]})}
    assert counts(send(team.member, files)) == {"unchanged": 3}
    assert team.member.read(ids["Testing"])["source"] == "CLAUDE.md"
    assert counts(send(team.member, {}, gone=["AGENTS.md"])) == {"retired": 2}


@pytest.mark.parametrize(
    "sending", [{}, {"files": {"AGENTS.md": b"\xff\xd8\xff\xe0\0"}}, {"unread": {"AGENTS.md": "No access."}}]
)
def test_nothing_is_retired_for_a_file_that_is_unreadable_or_not_given(team, ids, sending):
    files = {"other.md": "Logs are kept for a week."} | sending.get("files", {})
    assert counts(send(team.member, files, unread=sending.get("unread"))) == {"added": 1}
    assert len(listed(team.member)) == 4


def test_a_row_that_turns_bad_is_not_taken_for_removed(team):
    send(team.member, {"a.jsonl": '{"id": 1, "body": "One"}\n{"id": 2, "body": "Two"}'})
    job = send(team.member, {"a.jsonl": '{"id": 1, "body": "Uno"}\n{"id": 2, "body": "Two'})
    assert counts(job) == {"changed": 1}
    assert job["files"][0]["problems"][0].startswith("Line 2: It is not JSON")
    assert set(listed(team.member)) == {"Uno", "Two"}


def test_a_section_that_returns_brings_its_memory_back(team, ids):
    again(team.member, Money=None)
    assert counts(again(team.member)) == {"revived": 1, "unchanged": 2}
    assert team.member.read(ids["Money"])["status"] == "active"


def test_a_persons_correction_is_neither_overwritten_nor_retired(team, ids):
    for name in ("Testing", "Money"):
        team.curator.ok("PATCH", f"memories/{ids[name]}", {"body": f"What a person knows of {name}."})
    assert counts(again(team.member)) == {"unchanged": 3}
    assert counts(again(team.member, Testing=NEW, Money=None)) == {
        "proposed": 1,
        "flagged": 1,
        "unchanged": 1,
    }
    assert counts(again(team.member, Testing=NEW, Money=None)) == {"unchanged": 2}
    assert team.member.read(ids["Testing"])["body"] == "What a person knows of Testing."
    assert set(team.curator.queue()) == {ids["Testing"], ids["Money"]}
    team.curator.decide(ids["Testing"], "approve")
    assert counts(again(team.member, Testing="Run it all.", Money=None))["changed"] == 1


def test_a_persons_tags_outlive_a_change_of_the_text(team, ids):
    team.member.ok("PATCH", f"memories/{ids['Testing']}", {"tags": ["ci"]})
    again(team.member, Testing=NEW)
    assert [team.member.read(ids["Testing"])[name] for name in ("body", "tags")] == [NEW, ["ci"]]


def test_what_a_person_retired_or_erased_stays_away(team, ids):
    team.member.decide(ids["Testing"], "retire")
    team.member.api("DELETE", f"memories/{ids['Money']}")
    again(team.member)
    again(team.member, Testing=None, Money=None)
    assert counts(again(team.member, Testing=NEW)) == {"left": 2, "unchanged": 1}
    assert list(listed(team.member)) == ["Shop: Deploying"]


def test_rights_hold_for_imports(team, ids):
    team.curator.decide(ids["Testing"], "verify")
    job = again(team.teammate, Testing=NEW, Money=None, Deploying="Deploy at will.")
    assert counts(job) == {"proposed": 1, "flagged": 1, "changed": 1}
    assert team.member.read(ids["Testing"])["standing"] == "verified"
    assert team.member.warnings(ids["Money"]) == ["flagged"]


def test_a_domain_that_holds_writes_holds_an_import_with_a_key(team, ids):
    team.set_policy(holds_writes=True)
    job = again(team.member, Testing=NEW, Money=None, Logs="They are kept for a week.")
    assert counts(job) == {"held": 1, "proposed": 1, "flagged": 1, "unchanged": 1}
    assert {one["body"] for one in listed(team.member).values()} == set(SECTIONS.values())


def test_a_text_in_two_files_is_one_memory_until_both_drop_it(team, ids):
    assert counts(send(team.member, {"CLAUDE.md": guide()})) == {"unchanged": 3}
    assert counts(again(team.member, Money=None)) == {"unchanged": 2}
    both = {name: guide(Testing=NEW, Money=None) for name in ("AGENTS.md", "CLAUDE.md")}
    before, job = state(team.member), send(team.member, both)
    assert {one["body"] for one in listed(team.member).values()} == {NEW, SECTIONS["Deploying"]}
    undo(team.member, job)
    assert state(team.member) == before


def test_a_memory_that_was_learned_by_hand_is_never_the_imports_to_change(team):
    own = team.member.learn("Shop: Money", SECTIONS["Money"], repo=REPO)
    undo(team.member, again(team.member))
    again(team.member)
    again(team.member, Money=None)
    assert team.member.read(own)["status"] == "active"


def test_one_import_id_in_two_workspaces_names_two_memories(team, rivals):
    for person, text in ((team.member, "Ours"), (rivals.owner, "Theirs"), (team.member, "Ours, changed")):
        send(person, {"mem0.json": json.dumps([{"id": "same", "memory": text}])})
    assert (list(listed(team.member)), list(listed(rivals.owner))) == (["Ours, changed"], ["Theirs"])
    assert rivals.owner.ok("GET", "memories")["results"][0]["version"] == 1


def test_files_of_one_name_from_two_people_or_repositories_are_two_files(team):
    send(team.member, {"CLAUDE.md": guide()}, repo="")
    assert counts(send(team.curator, {"CLAUDE.md": "Mine."}, repo="")) == {"added": 1}
    assert counts(send(team.member, {"CLAUDE.md": "The till's."}, repo="acme/till")) == {"added": 1}


@pytest.mark.parametrize("was_accepted", [False, True])
def test_a_superseded_decision_leads_to_its_successor(team, was_accepted):
    if was_accepted:
        send(team.member, {OLD_RECORD: decision(1, "Use files", "Accepted")})
    before = state(team.member)
    records = {
        OLD_RECORD: decision(1, "Use files", "Superseded by [2](0002-queue.md)"),
        NEW_RECORD: decision(2, "Use a queue", "Accepted"),
    }
    job = send(team.member, records)
    old, new = listed(team.member, "superseded")["Use files"], listed(team.member)["Use a queue"]
    assert old["superseded_by"] == new["id"]
    repeat = send(team.member, records)
    assert counts(repeat) == {"unchanged": 2}
    undo(team.member, job)
    undo(team.member, repeat)
    assert state(team.member) == before


def test_imports_are_undone_whole_one_after_another(team, ids):
    team.curator.decide(ids["Deploying"], "pin")
    states, jobs = [], []
    for changes in (
        {"Testing": NEW, "Money": None, "Logs": "Kept for a week."},
        {"Deploying": "At will."},
        {"Deploying": None},
    ):
        states.append(state(team.member))
        jobs.append(again(team.member, **changes))
    for job in reversed(jobs):
        assert (undo(team.member, job)["not_undone"], state(team.member)) == (0, states.pop())
    assert team.curator.queue() == []
    assert counts(again(team.member)) == {"unchanged": 3}
    assert team.member.api("POST", f"imports/{jobs[0]['id']}/undo").status_code == 409


def test_undoing_spares_what_people_have_worked_on_since(team, ids):
    [job] = team.member.ok("GET", "imports")["results"]
    team.curator.decide(ids["Testing"], "verify")
    team.teammate.react(ids["Money"], "helped")
    assert team.teammate.api("POST", f"imports/{job['id']}/undo").status_code == 404
    assert undo(team.curator, job)["not_undone"] == 1
    assert (list(listed(team.member)), list(listed(team.member, "retired"))) == (
        ["Shop: Testing"],
        ["Shop: Money"],
    )
    assert counts(again(team.member)) == {"added": 2, "unchanged": 1}


def test_undoing_a_row_that_took_over_a_topic_gives_the_text_back(team):
    holder = team.member.learn("Region", "It is eu-west.", topic="shop/region")
    job = send(team.member, {"a.csv": "title,body,topic\nRegion,It is us-east.,shop/region"})
    assert counts(job) == {"changed": 1}
    undo(team.member, job)
    assert team.member.read(holder)["body"] == "It is eu-west."


def test_undoing_is_no_way_around_approval(team):
    team.set_policy(holds_writes=True)
    send(team.member, {"a.md": "Never approved."})
    second = send(team.member, {"a.md": "Approved."})
    team.curator.decide(*team.curator.queue(), "approve")
    assert undo(team.member, second)["not_undone"] == 1
    assert [one["body"] for one in listed(team.member).values()] == ["Approved."]


def test_a_row_that_is_marked_retired_retires_its_memory_and_is_no_fault(team):
    table = "title,status\nOne,active\nTwo,{}"
    send(team.member, {"a.csv": table.format("active")})
    job = send(team.member, {"a.csv": table.format("retired")})
    assert (counts(job), job["files"][0]["problem_count"]) == ({"retired": 1, "unchanged": 1}, 0)


def test_a_text_that_left_two_files_comes_back_through_either(team):
    send(team.member, {"a.md": "# Logs\n\nKept for a week.", "b.md": "# Logs\n\nKept for a week."})
    send(team.member, {}, gone=["a.md"])
    assert counts(send(team.member, {}, gone=["b.md"])) == {"retired": 1}
    assert counts(send(team.member, {"a.md": "# Logs\n\nKept for a week."})) == {"revived": 1}


def test_undoing_does_not_erase_what_a_teammate_has_proposed(team):
    job = send(team.member, {"a.md": "Logs are kept for a week."})
    [memory] = listed(team.member).values()
    team.teammate.ok("PATCH", f"memories/{memory['id']}", {"body": "For a month."})
    undo(team.member, job)
    assert list(listed(team.member, "retired")) == [memory["title"]]


def test_undoing_does_not_bring_back_what_a_person_has_retired_since(team, ids):
    job = again(team.member, Money=None)
    team.curator.decide(ids["Money"], "revive")
    team.curator.decide(ids["Money"], "retire")
    assert undo(team.curator, job)["not_undone"] == 1
    assert team.member.read(ids["Money"])["status"] == "retired"

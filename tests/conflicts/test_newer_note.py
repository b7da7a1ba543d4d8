"""A later memory on the same subject: its writer is asked, and until someone answers, agents are told."""

import os
import pty
import re
import subprocess

import pytest
from django.db.models import F
from django.utils import timezone

from memories.actions.move import move
from memories.client import settle as lore_settle
from memories.models import Memory
from memories.review.concerns import raise_concern
from memories.review.models import Concern, Decision, Reason
from tests.client.machine import Machine
from tests.support.cast import said
from tests.transfer.files import REPO, decision, export, finish, listed, post, send
from workspaces.tenancy import scope

OLDER = {
    "title": "Label printing goes through the depot's print server",
    "body": "Send each shipping label to the depot's print server, which queues it for the Zebra printers.",
}
LATER = {
    "title": "The depot's print server keeps a log of printed labels",
    "body": "To see whether a shipping label reached a Zebra printer, read the print server's queue log.",
}
GATEWAY = "The staging gateway is 10.4.{}.1"


@pytest.fixture
def pair(team):
    ids = team.member.learn(**OLDER), team.teammate.learn(**LATER)
    team.work()
    return ids


def settle(person, memory, **answer):
    return person.tool("lore_react", id=memory, **answer)


def test_the_older_is_warned_softly_and_nobody_has_to_review_it(team, pair):
    older, later = map(team.viewer.read, pair)

    [warning] = older["warnings"]
    assert (warning["reason"], pair[1] in warning["detail"]) == ("newer_note", True)
    assert (older["standing"], later["warnings"], team.curator.queue()) == ("new", [], [])
    assert "WARNING" not in (text := team.viewer.tool("lore_search", query=OLDER["title"]))
    assert f"newer_note: see [{pair[1]}]" in text
    assert "lore_react" not in text
    assert "lore_react" in team.member.tool("lore_search", query=OLDER["title"])


def test_a_search_serves_the_later_beside_the_older_and_ahead_of_it_if_they_match_alike(team, pair):
    for title in (
        "Zebra crossings near the depot are repainted in May",
        "Shipping is free above 50 euros",
    ):
        team.member.learn(title)
    team.work()

    assert team.viewer.search("depot print server Zebra shipping label", limit=2) == [pair[1], pair[0]]
    assert set(team.viewer.search("where do I send a label for printing", limit=2)) == set(pair)


def test_the_writer_is_shown_the_older_and_one_call_replaces_it(team):
    older = team.member.learn(**OLDER)
    team.member.learn("Invoices are rounded to whole cents")

    answer = team.teammate.tool("lore_learn", **LATER)
    later, *shown = re.findall(r"^\[(\w+)\]", answer, re.MULTILINE)
    assert shown == [older]
    assert f"> {OLDER['body']}" in answer
    assert f'lore_react with id "{later}"' in answer

    settle(team.teammate, later, replaces=[older])
    assert team.viewer.read(older)["superseded_by"] == later


@pytest.fixture
def terminal():
    """The end that a person types into, and the program's."""
    ends = pty.openpty()
    yield ends
    for end in ends:
        os.close(end)


@pytest.mark.committed
def test_lore_learn_asks_a_person_at_a_terminal(team, live_server, tmp_path, terminal):
    older, machine = team.member.learn(**OLDER), Machine(tmp_path).log_in(live_server.url, team.member.secret)
    os.write(terminal[0], b"r\n")

    place = {"cwd": machine.checkout, "env": machine.environment, "stdin": terminal[1], "stdout": terminal[1]}
    subprocess.run(["lore", "learn", *LATER.values()], check=True, timeout=60, **place)

    assert team.member.read(older)["status"] == "superseded"


def test_lore_learn_does_not_wait_for_ever_where_nobody_types(terminal, monkeypatch):
    written = {"id": "b", "notices": [], "near_matches": [{"id": "a", "title": "Older", "excerpt": "Text"}]}
    monkeypatch.setattr(lore_settle, "PATIENCE_SECONDS", 0)
    with open(terminal[1], closefd=False) as silent:
        monkeypatch.setattr("sys.stdin", silent)
        assert lore_settle.ask(None, written) == written


@pytest.mark.parametrize("is_before_the_worker", [True, False])
def test_both_hold_is_remembered_until_a_text_changes(team, is_before_the_worker):
    older, later = team.member.learn(**OLDER), team.teammate.learn(**LATER)
    if not is_before_the_worker:
        team.work()

    team.admin.ok("POST", f"memories/{later}/settle", {"both_hold": [older]})
    team.teammate.ok("PATCH", f"memories/{later}", {"tags": ["labels"]})
    team.work()
    assert team.viewer.warnings(older) == []

    team.teammate.ok("PATCH", f"memories/{later}", {"body": "The print server's log lists each Zebra label."})
    team.work()
    assert team.viewer.warnings(older) == ["newer_note"]


@pytest.mark.parametrize(
    ("who", "guard", "warnings"),
    [("teammate", "", []), ("admin", "", ["conflict"]), ("teammate", "pin", ["conflict"])],
)
def test_only_the_later_ones_writer_settles_a_conflict_and_not_with_a_house_rule(team, who, guard, warnings):
    older, later = team.member.learn(GATEWAY.format(0)), team.teammate.learn(GATEWAY.format(9))
    if guard:
        team.curator.decide(older, guard)
    team.work()

    settle(getattr(team, who), later, both_hold=[older])
    team.teammate.ok("PATCH", f"memories/{later}", {"tags": ["network"]})
    team.work()

    assert team.viewer.warnings(older) == warnings


@pytest.fixture
def conflict(team):
    ids = team.member.learn(GATEWAY.format(0)), team.teammate.learn(GATEWAY.format(9))
    team.work()
    return ids


def test_adding_a_tag_does_not_make_an_agent_the_writer_who_may_settle_a_conflict(team, conflict):
    team.admin.tool("lore_learn", title=GATEWAY.format(9), body=GATEWAY.format(9), tags=["network"])

    assert "a person will still look" in settle(team.admin, conflict[1], both_hold=[conflict[0]])


@pytest.mark.parametrize("agents_answer", ["before", "after"])
def test_an_undone_answer_settles_no_conflict(team, conflict, agents_answer):
    older, later = conflict
    if agents_answer == "before":
        settle(team.admin, later, both_hold=[older])
    page = team.curator.submit("settle", later, both_hold=older)
    assert team.viewer.warnings(older) == []

    team.curator.browser.post(next(iter(page.context["messages"])).extra_tags)
    if agents_answer == "after":
        settle(team.admin, later, both_hold=[older])
    team.work()

    assert team.viewer.warnings(older) == ["conflict"]


def test_a_withdrawn_keys_answer_is_set_aside_until_it_is_restored(team, pair):
    settle(team.curator, pair[1], both_hold=[pair[0]])

    team.admin.submit("withdrawals", writer=team.curator.key.pk, since=timezone.localdate())
    team.work()
    assert team.viewer.warnings(pair[0]) == ["newer_note"]

    with team.scope():
        team.admin.submit("undo", Decision.objects.get(kind="withdraw").pk)
    team.work()
    assert team.viewer.warnings(pair[0]) == []


def test_both_hold_is_kept_by_an_export_and_its_import(team, rivals, pair, conflict):
    for older, later in (pair, conflict):
        settle(team.teammate, later, both_hold=[older])
    data = export(team.owner)

    finish(rivals.owner, post(rivals.owner, data, name="backup.jsonl").json())
    rivals.work()

    assert [rivals.viewer.warnings(one) for one in (*pair, *conflict)] == [[]] * 4
    assert export(rivals.owner) == data


def test_replacing_a_verified_memory_is_a_proposal_even_with_a_curators_key(team, pair):
    team.curator.decide(pair[0], "verify")

    assert "curator's approval" in settle(team.curator, pair[1], replaces=[pair[0]])
    assert (team.viewer.read(pair[0])["status"], team.curator.queue()) == ("active", [pair[1]])


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda older, later: {}, "at least one"),
        (lambda older, later: {"replaces": [older, "nothing2"]}, "names no memory"),
        (lambda older, later: {"replaces": [older], "both_hold": [older]}, "in both"),
        (lambda older, later: {"replaces": [older, later]}, "other memories"),
    ],
)
def test_a_bad_answer_names_its_cause_and_changes_nothing(team, pair, answer, cause):
    refused = team.teammate.api("POST", f"memories/{pair[1]}/settle", answer(*pair))

    assert (refused.status_code, cause in refused.json()["detail"]) == (400, True)
    assert team.viewer.warnings(pair[0]) == ["newer_note"]


def test_the_note_follows_a_later_memory_that_is_replaced_and_goes_with_one_that_is_retired(team, pair):
    latest = team.teammate.learn("Printed labels are listed on the dashboard", supersedes=pair[1])
    team.work()
    assert latest in team.viewer.read(pair[0])["warnings"][0]["detail"]

    team.curator.decide(latest, "retire")
    assert team.viewer.warnings(pair[0]) == []


def test_a_memory_that_comes_back_is_set_against_what_was_written_meanwhile(team):
    older = team.member.learn(**OLDER)
    team.curator.decide(older, "retire")
    team.teammate.learn(**LATER)
    team.work()

    team.curator.decide(older, "revive")
    team.work()

    assert team.viewer.warnings(older) == ["newer_note"]


def test_the_editor_asks_and_the_answer_can_be_undone(team):
    older = team.member.learn(**OLDER)

    page = team.teammate.submit("write", **LATER, kind="fact")
    [asked] = page.context["same_subject"]
    assert asked.other.short_id == older

    page = team.teammate.submit("settle", asked.later.short_id, both_hold=older, seen=asked.seen)
    assert "both hold" in said(page)
    team.teammate.browser.post(next(iter(page.context["messages"])).extra_tags)
    team.work()
    assert team.viewer.warnings(older) == ["newer_note"]


def test_four_values_of_one_setting_leave_only_the_last_unchallenged_by_a_later_one(team):
    ids = [team.member.learn(f"The API's worker pool size is {size}") for size in (4, 8, 16, 32)]
    team.work()

    assert all("conflict" in team.viewer.warnings(one) for one in ids)
    assert team.viewer.search("worker pool size")[0] == ids[-1]


def test_an_open_conflict_that_the_judge_does_not_confirm_closes(team):
    ids = [
        team.member.learn(f"The {name} service listens on port {port}")
        for name, port in (("mail", 25), ("search", 9200))
    ]
    one, other = map(team.memory, ids)
    with team.scope(), scope.changing():
        raise_concern(other, Reason.CONFLICT, ["as 0.1.0 saw it"], other=one)
        raise_concern(one, Reason.CONFLICT, ["as 0.1.0 saw it"], other=other, is_mirror=True)
        Memory.objects.update(is_judged=False)

    team.work()

    assert team.curator.queue() == []
    assert "conflict" not in team.viewer.warnings(ids[0])


def test_mending_a_typo_in_the_older_does_not_make_it_the_later(team, pair):
    team.member.ok("PATCH", f"memories/{pair[0]}", {"body": OLDER["body"].replace("Send", "send")})
    team.work()

    assert list(map(team.viewer.warnings, pair)) == [["newer_note"], []]


def section(memory, heading=""):
    return f"## {heading or memory['title']}\n\n{memory['body']}\n\n"


def warned(team):
    team.work()
    return {
        title: [one["reason"] for one in memory["warnings"]]
        for title, memory in listed(team.member).items()
        if memory["warnings"]
    }


def test_sections_of_one_document_are_not_judged_against_each_other(team):
    old, new = (
        section({"title": name, "body": GATEWAY.format(n)}) for name, n in (("Before", 0), ("Today", 9))
    )
    send(team.member, {"AGENTS.md": old + new})

    assert (len(listed(team.member)), warned(team)) == (2, {})


def test_sections_of_one_import_do_not_succeed_each_other_but_those_of_a_later_one_do(team):
    send(team.member, {"AGENTS.md": section(OLDER), "web/AGENTS.md": section(LATER)})
    assert warned(team) == {}

    send(
        team.member,
        {"api/AGENTS.md": section(OLDER | {"body": f"{OLDER['body']} It retries twice."}, "Printing labels")},
    )
    assert warned(team)[OLDER["title"]] == ["newer_note"]


def test_dated_records_of_one_import_succeed_each_other(team):
    titles = "Keep orders in a queue on RabbitMQ", "Keep orders in a queue with mirrored nodes"
    send(team.member, {f"adr/000{n}.md": decision(n, title, "Accepted") for n, title in enumerate(titles, 1)})

    assert any(titles[0] in title for title in warned(team))


def test_an_import_does_not_make_old_docs_later_than_a_lesson(team):
    lesson = team.member.learn(**OLDER, repo=REPO)
    send(team.member, {"AGENTS.md": section(LATER)})
    team.work()

    assert team.viewer.warnings(lesson) == []


def test_fixing_a_typo_in_the_older_side_of_a_conflict_leaves_it_the_older(team):
    older = team.member.learn(GATEWAY.format(1), f"{GATEWAY.format(1)}. Conect to it over the VPN.")
    later = team.teammate.learn(GATEWAY.format(2), f"{GATEWAY.format(2)}. Connect to it over the VPN.")
    team.work()

    team.member.ok(
        "PATCH", f"memories/{older}", {"body": f"{GATEWAY.format(1)}. Connect to it over the VPN."}
    )
    team.work()

    [warning] = team.viewer.read(older)["warnings"]
    assert warning["detail"].startswith("Disagrees with the newer")
    assert team.memory(later).prevails_over(team.memory(older))


@pytest.mark.parametrize("is_conflict", [False, True])
def test_both_hold_outlasts_a_move_of_one_side_and_names_nothing_across_domains(team, is_conflict):
    texts = [{"title": GATEWAY.format(n)} for n in (1, 2)] if is_conflict else [OLDER, LATER]
    older, later = (team.member.learn(**text) for text in texts)
    team.work()
    assert team.viewer.warnings(older) == ["conflict" if is_conflict else "newer_note"]
    team.curator.ok("POST", f"memories/{later}/settle", {"both_hold": [older]})
    assert team.viewer.warnings(older) == []
    home = team.workspace.domains.get()
    away = team.workspace.domains.create(name="Depot", slug="depot")

    for moved, domain in [(later, away), (later, home), (older, away), (later, away)]:
        with scope.enter(actor := team.curator.actor):
            move(Memory.objects.filter(short_id=moved), domain, actor=actor)
            assert not Concern.objects.exclude(other=None).exclude(other__domain_id=F("domain_id")).exists()
        team.work()
        assert team.viewer.warnings(older) == team.viewer.warnings(later) == []

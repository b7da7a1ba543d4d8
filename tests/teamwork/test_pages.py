import re

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from tests.support.cast import said
from tests.teamwork.agents import REPO, Agent

PART = {"HX-Request": "true", "HX-Target": "live"}


def file(person, title="Fix the feed", **fields):
    return person.submit("new_ticket", **{"title": title, "type": "bug", "priority": "high"} | fields)


def test_empty_pages_name_the_first_step(team):
    assert "Connect an agent" in team.member.visit("activity").text
    assert "Connect an agent" in team.member.visit("runs").text
    assert "File a ticket" in team.member.visit("board").text


def test_a_poll_answers_only_when_something_has_changed(team, agent):
    agent.edit("a.py")
    version = re.search(r'"Shown-Version": "(\w+)"', team.viewer.visit("activity").text)[1]

    def poll():
        return team.viewer.browser.get(team.url("activity"), headers=PART | {"Shown-Version": version})

    assert poll().status_code == 204
    Agent(team.teammate).edit("a.py", "<b>.py")
    agent.learn("Tax is rounded on each line")
    text = poll().text
    assert (text.count("shared with another agent"), "<html" in text) == (2, False)
    assert all(part in text for part in ("&lt;b&gt;.py", "Tax is rounded"))


def test_closing_asks_for_the_lesson_and_links_it(team):
    file(team.member, repo=REPO)

    assert "What did T-1 teach?" in team.member.submit("move_ticket", "T-1", state="done").text
    team.member.submit(
        "record_from_ticket", "T-1", title="The feed is Latin-1", body="Decode it so.", kind="fix"
    )

    (linked,) = team.member.ok("GET", "tickets/T-1")["memories"]
    assert team.member.read(linked["id"])["repo"] == REPO
    team.member.submit("unlink_memory", "T-1", linked["id"])
    assert team.member.ok("GET", "tickets/T-1")["memories"] == []


def test_a_move_that_lost_the_race_says_so(team):
    file(team.member)
    team.teammate.submit("claim_ticket", "T-1")

    moved = team.member.browser.post(team.url("move_ticket", "T-1"), {"state": "in_progress"}, headers=PART)

    assert "in progress, with Teammate" in moved.text
    assert "with Teammate" in said(team.member.submit("claim_ticket", "T-1"))


def test_refused_forms_keep_what_was_typed(team):
    long = "word " * 2_000
    assert all(part in file(team.member, body=long).text for part in ("the limit is 8,000", long))

    file(team.member)
    assert long in team.member.submit("comment_on_ticket", "T-1", comment=long).text
    assert long in team.member.submit("edit_ticket", "T-1", title="New", type="bug", body=long).text


def test_the_board_is_filtered_by_its_address(team):
    file(team.member, "Mine", assignee=team.member.user.email)
    file(team.member, "Free", priority="low")

    def titles(**filters):
        return [one.title for one in team.member.visit("board", **filters).context["columns"][0].tickets]

    assert (titles(), titles(assignee="me"), titles(q="fre")) == (["Mine", "Free"], ["Mine"], ["Free"])
    assert "No ticket matches" in team.member.visit("board", priority="critical").text


@pytest.mark.parametrize("route", ["activity", "runs", "run", "board", "ticket", "calling"])
def test_queries_do_not_grow_with_rows(team, agent, route):
    def add_rows_and_count(number):
        lesson = team.member.send(
            "POST",
            "/api/v1/memories",
            {"title": f"L{number}", "body": "B"},
            **{"Lore-Session": agent.usual["session"]},
        ).json()["id"]
        agent.tool("lore_recall", ids=[lesson])
        agent.tool("lore_ticket", action="create", title="Work")
        agent.tool("lore_ticket", action="update", id="T-1", comment="More", memories=[lesson])
        Agent(team.add(f"Person {number}")).tool("lore_ticket", action="claim")
        arguments = {"run": [agent.run_id], "ticket": ["T-1"]}.get(route, [])
        team.owner.visit(route, *arguments)
        with (
            CaptureQueriesContext(connections["region"]) as one,
            CaptureQueriesContext(connections["default"]) as other,
        ):
            assert team.owner.visit(route, *arguments).status_code == 200
        return len(one) + len(other)

    assert add_rows_and_count(1) == add_rows_and_count(2)

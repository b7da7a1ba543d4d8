"""Tying calls to runs, and what a run's story shows to whom."""

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from memories.models import Search
from memories.teamwork import tasks
from memories.teamwork.arguments import digest_of
from memories.teamwork.models import Announcement, Context, Presence, Run
from tests.support.cast import later
from tests.teamwork.agents import ABOUT_POOL, Agent, minutes_later


def runs_of_searches(team):
    with team.scope():
        searches = Search.objects.filter(occasion="search").order_by("created_at")
        return [str(one.run_id or "") for one in searches]


def test_a_lesson_gets_the_branch_commit_and_model_of_its_run(team, agent):
    agent.start(branch="fix/pool", commit="c0ffee", model="large")

    lesson = team.memory(agent.learn())

    assert (lesson.branch, lesson.commit, lesson.agent_model) == ("fix/pool", "c0ffee", "large")
    assert (lesson.run_id, agent.run.calls_announced, agent.run.calls_tied) == (agent.run.pk, 1, 1)


def test_an_announcement_ties_one_call_of_that_person_with_those_arguments(team, agent):
    agent.fire("tool", tool="lore_search", arguments={"limit": 2.0, "query": "pool"})

    team.teammate.tool("lore_search", query="pool", limit=2)
    team.member.tool("lore_search", query="other", limit=2)
    team.member.with_new_key().tool("lore_search", query="pool", limit=2)
    team.member.tool("lore_search", query="pool", limit=2)

    assert runs_of_searches(team) == ["", "", agent.run_id, ""]


def test_an_announcement_is_not_awaited_for_ever(team, agent):
    agent.fire("tool", tool="lore_search", arguments={"query": "pool"})
    with minutes_later(6):
        team.member.tool("lore_search", query="pool")

    assert (agent.run.calls_announced, agent.run.calls_tied) == (1, 0)


def test_the_session_header_ties_a_request_to_ones_own_run(team, agent):
    agent.start()
    header = {"Lore-Session": agent.usual["session"]}

    team.member.send("POST", "/api/v1/search", {"query": "a"}, **header)
    team.member.rpc("tools/call", {"name": "lore_search", "arguments": {"query": "b"}}, **header)
    team.teammate.send("POST", "/api/v1/search", {"query": "c"}, **header)

    assert runs_of_searches(team) == [agent.run_id, agent.run_id, ""]


@pytest.mark.parametrize("is_announced", [False, True])
def test_tying_costs_a_search_one_query_and_a_tied_one_two(team, agent, is_announced):
    team.member.tool("lore_search", query="first")
    agent.fire("tool", tool="lore_search", arguments={"query": "pool" if is_announced else "other"})

    with CaptureQueriesContext(connections["region"]) as queries:
        team.member.tool("lore_search", query="pool")

    assert sum("teamwork_" in query["sql"] for query in queries) == 1 + is_announced
    assert agent.run.calls_tied == is_announced


@given(st.dictionaries(st.text(), st.integers(-(2**40), 2**40) | st.text()))
def test_a_digest_ignores_the_order_of_keys_and_how_numbers_are_written(arguments):
    rewritten = {
        name: float(one) if isinstance(one, int) else one for name, one in reversed(arguments.items())
    }

    assert digest_of(rewritten) == digest_of(arguments) != digest_of(arguments | {"one more!": 1.5})


def test_what_a_run_asked_is_shown_to_its_owner_alone(team, agent, pool):
    team.workspace.keeps_prompts = True
    team.workspace.save()
    agent.prompt(f"{ABOUT_POOL} in zanzibar")
    agent.tool("lore_search", query="timbuktu")
    agent.tool("lore_react", id=pool, verdict="helped")
    lesson = agent.learn("Tax is rounded on each line", "Not on the total.")
    agent.tool("lore_ticket", action="create", title="Follow up")

    for person in (team.teammate, team.owner):
        assert "Only Member can share" in person.submit("share_run", agent.run_id, shared="yes").text
        assert person.ok("GET", f"runs/{agent.run_id}")["story"] == []
        assert "Was prompted" not in person.visit("run", agent.run_id).text

    team.member.submit("share_run", agent.run_id, shared="yes")
    for person in (team.member, team.teammate, team.owner):
        is_owner = person == team.member
        run = person.ok("GET", f"runs/{agent.run_id}")
        for shown in (str(run), person.visit("run", agent.run_id).text):
            assert ("zanzibar" in shown, "timbuktu" in shown) == (is_owner, is_owner)
            assert all(one in shown for one in (pool, lesson, "T-1"))
        assert [step["kind"] for step in run["story"]] == ["prompt", "search", "helped", "learned", "ticket"]
        assert (run["usage"] is not None) == is_owner


def test_old_runs_go_after_the_retention_period_and_their_lessons_stay(team, agent):
    agent.start()
    lesson = agent.learn()
    with later(team.workspace.retention_days - 1):
        recent = Agent(team.teammate)
        recent.fire("tool", tool="lore_search")
        tasks.tidy_up()
        assert len(team.owner.ok("GET", "runs")["results"]) == 2
    with later(team.workspace.retention_days + 1):
        tasks.tidy_up()

    with team.scope():
        assert list(Run.objects.all()) == [recent.run]
        assert not any(model.objects.exists() for model in (Announcement, Context, Presence))
    assert team.memory(lesson).is_live


def test_admins_see_whose_hooks_and_tools_call(team):
    Agent(team.member, client="codex").start()
    team.teammate.rpc("tools/call", {"name": "lore_search"}, **{"User-Agent": "claude-code/2"})
    team.curator.search("REST is neither")

    page = team.owner.visit("calling")

    calling = {str(one.member.user): (list(one.hooks), list(one.tools)) for one, _ in page.context["callers"]}
    assert calling == {
        "Curator": ([], []),
        "Member": (["codex-mcp-client"], []),
        "Owner": ([], []),
        "Teammate": ([], ["claude-code"]),
    }
    assert "Codex" in page.text

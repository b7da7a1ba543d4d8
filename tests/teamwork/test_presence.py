import pytest

from tests.teamwork.agents import REPO, Agent, minutes_later
from workspaces.actions.domains import create_domain


def working(person):
    return {one["person"]: one for one in person.ok("GET", "presence")["results"]}


def test_hooks_show_who_is_where_until_they_end_or_fall_silent(team, agent):
    agent.edit("a.py", branch="fix")
    agent.edit("./src\\b.py")
    leaver = Agent(team.teammate)
    leaver.start()

    seen = working(team.viewer)["Member"]
    assert (seen["repo"], seen["branch"], seen["paths"]) == (REPO, "fix", ["src/b.py", "a.py"])
    leaver.fire("end")
    with minutes_later(14):
        assert list(working(team.viewer)) == ["Member"]
    with minutes_later(16):
        assert working(team.viewer) == {}
        assert leaver.edit("a.py") == ""


def test_the_same_file_is_warned_of_once_for_each_other_run(team, agent):
    other = Agent(team.teammate, branch="theirs")
    other.edit("a.py", "b.py")

    assert agent.edit("c.py") == ""
    reply = agent.fire("edit", paths=["a.py"])
    assert "a.py,Teammate,claude-code,theirs" in reply["context"]
    assert reply["notice"] == "Teamlore: Teammate is also editing a.py."
    assert agent.edit("a.py") == ""
    assert "b.py" in agent.edit("a.py", "b.py")
    assert "Member" in other.edit("a.py")

    Agent(team.member).edit("a.py")
    assert "a.py,Member" in agent.edit("a.py")


@pytest.mark.parametrize(("mine", "theirs"), [(REPO, "acme/other"), ("", "")])
def test_the_same_path_elsewhere_is_another_file(team, mine, theirs):
    Agent(team.teammate, repo=theirs).edit("a.py")

    assert Agent(team.member, repo=mine).edit("a.py") == ""


def test_a_run_is_not_warned_of_itself(agent):
    agent.edit("a.py")

    assert "WARNING" not in agent.tool("lore_presence", paths=["a.py"], agent="lead")
    assert agent.edit("a.py", agent="explorer") == ""
    assert "Member (lead)" in agent.tool("lore_presence", paths=["a.py"], agent="second")


def test_a_viewer_is_warned_but_puts_nothing_before_others(team, agent):
    agent.edit("a.py")

    assert "WARNING" in Agent(team.viewer).edit("a.py")
    assert list(working(team.owner)) == ["Member"]
    assert team.viewer.call_full("lore_presence", task="Anything")["isError"]


def test_agents_without_hooks_check_in_by_name_and_leave(team):
    def say(name, **arguments):
        return team.member.full_tool("lore_presence", agent=name, **arguments)

    say("one", repo=REPO, task="Refunds", paths=["a.py"])
    say("one", paths="b.py")

    assert "Refunds,b.py a.py" in say("two", repo=REPO)
    assert "WARNING" in say("two", repo=REPO, paths=["b.py"])
    say("one", done=True)
    assert "Nobody else" in say("two", paths=["b.py"])


def test_rest_checks_in_and_leaves(team, agent):
    agent.edit("a.py")

    answer = team.teammate.ok("POST", "presence", {"repo": REPO, "task": "Tax", "paths": ["a.py", "b.py"]})

    assert [(one["other"]["run"], one["paths"]) for one in answer["overlaps"]] == [(agent.run_id, ["a.py"])]
    assert team.teammate.api("DELETE", "presence").status_code == 204
    assert list(working(team.owner)) == ["Member"]


@pytest.fixture
def secret(team):
    """A restricted domain for one repository, which the owner reads and the member does not."""
    members = [team.owner.membership]
    return create_domain(
        name="Secret", is_restricted=True, members=members, repo_patterns="acme/vault", actor=team.owner.actor
    )


def test_work_in_a_restricted_repository_by_someone_outside_it_shows_to_nobody(team, secret):
    Agent(team.member, repo="acme/vault", branch="zanzibar").edit("keys.py")

    assert team.teammate.ok("GET", "presence")["results"] == []
    assert team.teammate.ok("GET", "runs")["results"] == []
    assert team.member.api("POST", "presence", {"repo": "acme/vault", "task": "Keys"}).status_code == 403


def test_a_task_does_not_follow_its_agent_out_of_a_restricted_repository(team, secret):
    team.owner.ok("POST", "presence", {"repo": "acme/vault", "task": "Rotate zanzibar"})
    team.owner.ok("POST", "presence", {"repo": "acme/shop"})

    assert [one["task"] for one in team.member.ok("GET", "presence")["results"]] == [""]


def test_a_lesson_that_names_no_repository_stays_in_its_runs_domain(team, secret):
    agent = Agent(team.owner, repo="acme/vault")
    agent.start()

    agent.tool("lore_learn", title="The vault is in zanzibar", body="Behind the door.")

    assert [one["domain"] for one in team.owner.ok("GET", "memories")["results"]] == ["secret"]

import pytest

from memories.models import Search
from tests.support.cast import at_once
from tests.teamwork.agents import ABOUT_POOL, POOL, POOL_BODY, REPO, Agent, is_reminder, minutes_later


def test_a_prompt_gets_what_fits_once_until_the_context_is_compacted(agent, pool):
    assert agent.prompt("Write a haiku about autumn leaves") == ""
    assert f"[{pool}]" in agent.prompt()
    assert is_reminder(agent.prompt())
    assert is_reminder(agent.fire("failure", text=ABOUT_POOL)["context"])

    agent.start(fresh=False)
    assert is_reminder(agent.prompt())
    agent.fire("compact")
    assert f"\n[{pool}]" in agent.fire("failure", text=ABOUT_POOL)["context"]
    agent.start(fresh=True)
    assert f"\n[{pool}]" in agent.prompt()


def test_each_run_and_subagent_has_a_context_of_its_own(team, agent, pool):
    assert f"\n[{pool}]" in agent.prompt()
    assert f"\n[{pool}]" in agent.prompt(agent="explorer")
    assert is_reminder(agent.prompt(agent="explorer"))
    assert f"\n[{pool}]" in Agent(team.member).prompt()
    assert f"\n[{pool}]" in Agent(team.teammate, session=agent.usual["session"]).prompt()


def test_what_the_brief_gave_is_not_offered_again(team, agent, pool):
    team.curator.decide(pool, "pin")

    assert pool in agent.start()
    assert is_reminder(agent.prompt())
    assert pool not in agent.start(fresh=False)
    assert pool in agent.fire("subagent", agent="explorer")["context"]
    assert pool in agent.fire("subagent")["context"]

    asker = Agent(team.member)
    assert pool in asker.tool("lore_brief")
    assert is_reminder(asker.prompt())


def test_what_its_own_search_gave_is_not_offered_but_a_subagents_is(team, agent, pool):
    assert pool in agent.tool("lore_search", query=ABOUT_POOL)
    assert is_reminder(agent.prompt())
    agent.fire("compact")
    assert f"\n[{pool}]" in agent.prompt()

    parent = Agent(team.member)
    assert pool in parent.tool("lore_search", subagent="explorer", query=ABOUT_POOL)
    assert is_reminder(parent.prompt(agent="explorer"))
    assert f"\n[{pool}]" in parent.prompt()


def test_its_own_lesson_is_not_offered_back(team, agent):
    agent.start()
    lesson = agent.learn()
    team.work()

    assert agent.prompt() == ""
    assert lesson in Agent(team.member).prompt()


def test_a_flagged_memory_is_not_offered(team, agent, pool):
    team.curator.decide(pool, "pin")
    team.owner.react(pool, "wrong", "It was the driver.")

    assert (agent.start(), agent.prompt()) == ("", "")


@pytest.mark.parametrize(
    ("repo", "loaded", "is_offered"),
    [
        (REPO, ["docs/rules/db.md"], False),
        ("", ["docs/rules/"], False),
        (REPO, ["docs/rules", "CLAUDE.md"], True),
        ("acme/other", ["docs/rules/db.md"], True),
    ],
)
def test_nothing_comes_from_a_file_that_the_client_loads(team, agent, repo, loaded, is_offered):
    lesson = team.teammate.learn(POOL, POOL_BODY, repo=repo, source="docs/rules/db.md")
    team.work()

    assert (lesson in agent.prompt(loaded=loaded)) == is_offered


def test_a_silent_event_serves_nothing_and_uses_nothing_up(agent, pool):
    assert agent.prompt(silent=True) == ""
    assert pool in agent.prompt()


def test_an_event_fired_twice_counts_once_and_the_editors_own_name_stands(team, agent, pool):
    assert pool in agent.prompt(event_id="a")
    assert agent.prompt(event_id="a", client="cursor") == ""
    agent.edit("a.py")

    assert (agent.run.prompts, agent.run.client) == (1, "cursor-vscode")
    with minutes_later(1):
        agent.prompt(event_id="a")
    assert agent.run.prompts == 2


@pytest.mark.committed
def test_events_at_the_same_instant_make_one_run_and_tell_it_once(team, agent, pool):
    echoes = at_once([lambda: agent.fire("prompt", text=ABOUT_POOL, event_id="a")] * 4)
    other = Agent(team.member)
    different = at_once([other.prompt] * 4)

    assert len({reply["run"] for reply in echoes}) == 1
    assert sum(pool in reply["context"] for reply in echoes) == 1
    assert sum(map(is_reminder, different)) == 3
    assert (agent.run.prompts, other.run.prompts) == (1, 4)


@pytest.mark.parametrize("keeps_prompts", [False, True])
def test_a_prompt_is_stored_only_where_the_workspace_opts_in(team, agent, keeps_prompts):
    team.workspace.keeps_prompts = keeps_prompts
    team.workspace.save()
    agent.prompt("Rename the zanzibar module")

    with team.scope():
        assert ("zanzibar" in Search.objects.get().query) == keeps_prompts
    assert "zanzibar" not in str(vars(agent.run)) + str(team.member.ok("GET", "presence"))


def test_a_run_keeps_what_the_client_tells_of_it(team, agent):
    agent.start(repo="git@github.com:Acme/Shop.git", branch="fix", commit="abc", model="large")
    assert agent.run.turns is None

    agent.stop(usage={"turns": 4, "input_tokens": 900, "cached_tokens": 0})
    agent.fire("end", usage={"turns": 3, "output_tokens": 70})

    run = agent.run
    assert (run.client, run.repo, run.branch, run.commit, run.model) == (
        "claude-code",
        REPO,
        "fix",
        "abc",
        "large",
    )
    assert (run.turns, run.input_tokens, run.cached_tokens, run.output_tokens) == (4, 900, 0, 70)
    assert not run.is_live


@pytest.mark.parametrize(
    ("edits", "failures", "is_asked"),
    [(0, 0, False), (2, 0, False), (0, 2, False), (3, 0, True), (1, 1, True)],
)
def test_only_substantial_work_is_asked_for_its_lesson(agent, edits, failures, is_asked):
    for _ in range(edits):
        agent.edit("a.py")
    for _ in range(failures):
        agent.fire("failure")

    assert ("lore_learn" in agent.stop()) == is_asked


def test_the_request_comes_once_and_names_what_awaits_a_verdict(team, agent, pool):
    judged = team.teammate.learn("Tax is rounded on each line")
    agent.prompt()
    agent.tool("lore_recall", ids=[judged])
    agent.tool("lore_react", id=judged, verdict="helped")
    agent.edit("a.py", "b.py", "c.py")

    assert agent.stop(continued=True) == agent.stop(silent=True) == agent.stop(agent="explorer") == ""
    request = agent.stop()
    assert f"lore_react: {pool}." in request
    agent.edit("d.py", "e.py", "f.py")
    assert agent.stop() == ""


def test_there_is_no_request_after_a_lesson_nor_for_a_viewer(team, agent):
    untied, viewer, bystander = Agent(team.teammate), Agent(team.viewer), Agent(team.member)
    for one in (agent, untied, viewer, bystander):
        one.edit("a.py", "b.py", "c.py")
    agent.learn()
    team.teammate.tool("lore_learn", title="Another lesson", body="Its text")

    assert [bool(one.stop()) for one in (agent, untied, viewer, bystander)] == [False, False, False, True]


@pytest.mark.parametrize(
    "bad",
    [
        {"client": "emacs"},
        {"session": ""},
        {"session": ["a"]},
        {"text": {"a": 1}},
        {"fresh": "perhaps"},
        {"usage": {"turns": -1}},
        {"usage": {"turns": 10**30}},
        {"usage": [1]},
        {"paths": [{}]},
    ],
)
def test_a_bad_event_is_refused_by_its_field(agent, bad):
    response = agent.send("prompt", **bad)

    assert (response.status_code, response.json()["field"]) == (400, *bad)


def test_odd_characters_break_nothing(agent):
    odd = "a\x00\ud800<|endoftext|>"
    for event in ("start", "prompt", "edit", "tool", "stop"):
        fields = dict.fromkeys(["session", "event_id", "agent", "branch", "text", "tool"], odd)
        agent.fire(event, **fields, paths=[odd], arguments={odd: [odd]})

    assert agent.run.branch == "a<|endoftext|>"


def test_the_status_names_known_repositories_and_when_hooks_last_called(team, agent):
    team.teammate.learn("A lesson", repo="acme/billing")
    agent.start(client="gemini")

    status = team.member.ok("GET", "hooks")

    assert (status["repositories"], status["role"]) == (["acme/billing"], "member")
    assert list(status["last_events"]) == ["gemini"]
    assert team.teammate.ok("GET", "hooks")["last_events"] == {}

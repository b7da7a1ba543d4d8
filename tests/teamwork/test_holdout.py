import random

from memories.models import Search
from memories.search.actions import HELD_OUT
from memories.teamwork import holdouts
from memories.teamwork.models import Arm, LeftOut, Run
from memories.teamwork.runs import actions
from tests.support.cast import later
from tests.teamwork.agents import ABOUT_POOL, POOL, POOL_BODY, REPO, Agent, minutes_later
from workspaces.models import AuditEntry

MARKER = "PgBouncer"


def started(person, **usual):
    agent = Agent(person, **usual)
    agent.start()
    return agent


def rest(agent, method, path, body=None):
    return agent.person.send(method, f"/api/v1/{path}", body, **{"Lore-Session": agent.usual["session"]})


def everything_told(agent, short_id, ticket):
    """Through each door that can give a memory."""
    calls = {
        "lore_search": {"query": ABOUT_POOL},
        "lore_recall": {"ids": [short_id]},
        "lore_brief": {},
        "lore_board": {"id": ticket},
        "lore_report": {"name": "queue"},
    }
    told = {"start": agent.start(), "subagent": agent.fire("subagent", agent="helper")["context"]}
    told["prompt"] = agent.prompt(agent="second")
    told["failure"] = agent.fire("failure", text=ABOUT_POOL, agent="third")["context"]
    told |= {name: agent.tool(name, **arguments) for name, arguments in calls.items()}
    for path in ("brief", "memories", f"memories/{short_id}", "review", f"tickets/{ticket}"):
        told[path] = rest(agent, "GET", path).text
    told["search"] = rest(agent, "POST", "search", {"query": short_id}).text
    told["recall"] = rest(agent, "POST", "recall", {"ids": [short_id]}).text
    return told


def test_a_held_out_run_gets_no_memory_through_any_door_and_leaves_no_gap(team, draws):
    short_id = team.teammate.learn(POOL, POOL_BODY, kind="decision", repo=REPO)
    flagged = team.teammate.learn(f"Restart {MARKER} on Fridays")
    team.owner.react(flagged, "wrong")
    team.work()
    ticket = team.owner.ok("POST", "tickets", {"title": "A task", "repo": REPO, "memories": [short_id]})["id"]
    draws += [Arm.HELD_OUT, Arm.MEMORY]
    held_out, usual = Agent(team.owner), Agent(team.owner)

    withheld = everything_told(held_out, short_id, ticket)
    with team.scope():
        assert not Search.objects.exists()
    given = everything_told(usual, short_id, ticket)

    assert [door for door, text in withheld.items() if MARKER in text] == []
    assert [door for door, text in given.items() if MARKER not in text] == []
    assert withheld["lore_search"] == HELD_OUT
    assert all(HELD_OUT in withheld[door] for door in ("start", "subagent", "search", "memories", "recall"))
    assert "A task" in withheld["start"]
    assert rest(held_out, "GET", "export").status_code == 403


def test_its_person_is_told_and_it_still_works_with_others(team, draws, pool):
    draws += [Arm.MEMORY]
    other, held_out = Agent(team.teammate), Agent(team.member)

    assert other.fire("start", fresh=True)["notice"] == ""
    assert "holdout" in held_out.fire("start", fresh=True)["notice"]
    other.edit("a.py")
    assert "another agent" in held_out.edit("a.py", "b.py", "c.py")
    assert held_out.stop() == ""

    lesson = {"title": POOL, "body": f"{POOL_BODY} Really."}
    answer = held_out.tool("lore_learn", **lesson)
    assert "Stored" in answer
    assert pool not in answer
    assert rest(held_out, "POST", "memories", lesson | {"why": "Seen"}).json()["near_matches"] == []
    assert rest(other, "POST", "memories", lesson | {"why": "Seen twice"}).json()["near_matches"]
    assert HELD_OUT in held_out.tool("lore_react", id=pool, verdict="wrong")
    assert team.member.warnings(pool) == []


def test_a_repeated_lesson_is_told_nothing_of_the_earlier_memory(team, draws):
    lesson = {"title": "Pool size", "body": "Keep it at ten."}
    earlier = team.teammate.ok("POST", "memories", lesson | {"paths": [f"{MARKER}.ini"]})
    team.owner.ok("POST", f"memories/{earlier['id']}/reactions", {"verdict": "wrong", "note": MARKER})

    answer = rest(started(team.member), "POST", "memories", lesson)

    assert answer.json()["outcome"] == "known"
    assert MARKER not in answer.text
    assert MARKER in team.member.api("POST", "memories", lesson).text


def test_an_arm_lasts_until_the_holdout_stops(team, draws, pool):
    agent = started(team.member)
    draws += [Arm.MEMORY] * 5
    for event, fields in (
        ("compact", {}),
        ("end", {}),
        ("start", {"fresh": False}),
        ("start", {"fresh": True}),
    ):
        agent.fire(event, **fields)
        assert agent.prompt() == ""

    team.owner.ok("DELETE", "holdout")

    assert pool in agent.prompt()
    assert (agent.run.arm, started(team.member).run.holdout_id) == (Arm.HELD_OUT, None)


def test_the_draw_gives_the_share(monkeypatch):
    monkeypatch.setattr(holdouts.secrets, "randbelow", random.Random(1).randrange)

    assert 3_850 < [holdouts.draw(20) for _ in range(20_000)].count(Arm.HELD_OUT) < 4_150


def test_a_run_that_goes_on_with_a_branch_joins_its_task(team, draws):
    first, on_main = started(team.member, branch="fix/a"), started(team.member, branch="main")
    first.edit("a.py")
    on_main.edit("a.py")
    draws += [Arm.MEMORY] * 3

    second = started(team.teammate, branch="fix/a").run
    others = [started(team.member, branch=branch).run for branch in ("main", "fix/b")]
    with later(8):
        others.append(started(team.member, branch="fix/a").run)

    assert (second.arm, second.task) == (Arm.HELD_OUT, first.run.task)
    assert [run.arm for run in others] == [Arm.MEMORY] * 3


def test_runs_that_cannot_be_tied_are_left_out_before_any_draw(team, draws, pool):
    midway, misconfigured = Agent(team.member), started(team.teammate)
    misconfigured.fire("tool", tool="lore_search", arguments={"query": "never arrives"})
    draws += [Arm.HELD_OUT]
    editor, untied = started(team.member, client="cursor"), started(team.teammate)

    assert all(pool in agent.prompt() for agent in (midway, editor, untied))
    assert [one.run.left_out for one in (midway, editor, untied)] == ["midway", "client", "untied"]
    assert draws == [Arm.HELD_OUT]
    assert misconfigured.run.arm == Arm.HELD_OUT

    untied.tool("lore_search", query="arrives")
    assert started(team.teammate).run.left_out not in LeftOut


def test_one_holdout_runs_at_a_time_and_keeps_its_runs(team):
    assert [team.owner.api("POST", "holdout", {"percent": bad}).status_code for bad in (4, 51, "x")] == [
        400
    ] * 3
    assert team.owner.api("DELETE", "holdout").status_code == 409
    assert team.owner.ok("POST", "holdout", {})["percent"] == 20
    assert team.owner.api("POST", "holdout", {}).status_code == 409
    started(team.member)

    def left_after(days):
        with later(days), team.scope():
            actions.forget_expired()
            return Run.objects.count()

    assert left_after(100) == 1
    with later(100):
        team.owner.ok("DELETE", "holdout")
    assert (left_after(189), left_after(191)) == (1, 0)
    assert {"holdout.started", "holdout.stopped"} < {one.action for one in AuditEntry.objects.all()}


def test_waiting_for_its_person_is_not_work(agent):
    night = 600
    story = [(0, "start"), (5, "prompt"), (7, "edit"), (10, "stop"), (night, "prompt"), (night + 1, "start")]
    story += [(night + 3, "stop"), (night + 20, "start"), (night + 21, "prompt"), (2 * night, "edit")]
    for minute, event in [*story, (3 * night, "end")]:
        with minutes_later(minute):
            agent.fire(event, fresh=True)

    # Two turns, the second with a compaction, and one that hung on a question overnight.
    assert round(agent.run.worked_seconds / 60) == 5 + 3 + 30


def test_gemini_takes_part_only_where_its_shell_is_tied_to_the_run(team, draws, pool):
    draws += [Arm.HELD_OUT]
    tied, untied = Agent(team.member, client="gemini"), Agent(team.member, client="gemini")
    tied.start(shell_tied=True)
    untied.start()

    assert (tied.run.arm, tied.run.left_out) == (Arm.HELD_OUT, "")
    assert (untied.run.arm, untied.run.left_out) == ("", LeftOut.CLIENT)

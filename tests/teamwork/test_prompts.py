"""What a prompt brings, given the run that it is part of."""

import pytest

from memories.models import Memory
from memories.review import concerns
from memories.review.models import Reason
from memories.search.ranking import Match
from memories.teamwork import offers
from tests.teamwork.agents import POOL, POOL_BODY, REPO, Agent
from workspaces.tenancy import scope


@pytest.fixture
def finds(team, monkeypatch):
    """Has the search find these, best first, with this evidence. The rules above it hold for any model."""

    def finding(evidence):
        def rank(*arguments, **options):
            memories = Memory.objects.filter(short_id__in=evidence)
            return [Match(memories.get(short_id=one), evidence=each) for one, each in evidence.items()]

        monkeypatch.setattr(offers, "rank_current", rank)

    return finding


def test_everyday_follow_ups_bring_nothing_though_memories_have_their_words(team, agent):
    for title in ("Why the build fails", "Run the tests before you commit", "Try again after a failure"):
        team.teammate.learn(title, repo=REPO)
    team.work()

    for prompt in ("why did that fail?", "run the tests", "ok, try again", "looks good, commit it"):
        assert agent.prompt(prompt) == ""


def test_the_best_match_is_recalled_in_one_line_and_the_runner_up_is_not_passed_off_as_it(team, agent, finds):
    best, second = team.teammate.learn(POOL, POOL_BODY), team.teammate.learn("PgBouncer's pool has 20")
    finds({best: 3})
    agent.prompt()

    assert agent.prompt().splitlines() == [f"Teamlore: you were already told the best match: [{best}] {POOL}"]
    finds({best: 3, second: 2})
    told = agent.prompt()
    assert told.index(best) < told.index("fit less well") < told.index(second)


def test_a_memory_written_on_purpose_goes_before_the_docs_of_which_one_section_comes_at_most(
    team, agent, finds
):
    first, second = (team.teammate.learn(f"PgBouncer {n}", repo=REPO, source="docs/db.md") for n in range(2))
    written = team.teammate.learn(POOL, repo=REPO)

    def told(evidence):
        finds(evidence)
        text = Agent(team.member).prompt()
        return [one for one in (first, second, written) if one in text]

    assert told({first: 5, second: 5, written: 1}) == [written]
    assert told({first: 5, second: 5, written: 0}) == [first]
    assert told({first: 1.5}) == []


def test_the_repository_the_opened_files_and_the_earlier_prompts_count_as_evidence(team, finds):
    memory = team.teammate.learn(POOL, POOL_BODY, repo=REPO, paths=["db/"])
    elsewhere, reader, follower = (
        Agent(team.member, repo="acme/other"),
        Agent(team.member),
        Agent(team.member),
    )

    finds({memory: 0.6})
    assert Agent(team.member).prompt() == ""
    others = [{"title": f"Other {n}", "body": "Other", "repo": "acme/other"} for n in range(10)]
    team.teammate.ok("POST", "memories/bulk", {"memories": others})
    assert (memory in Agent(team.member).prompt(), elsewhere.prompt()) == (True, "")
    finds({memory: -0.1})
    reader.read("db/pool.py")
    assert memory in reader.prompt("it is in transaction mode")
    assert follower.prompt() == ""
    assert follower.prompt("now paint the fence green") == ""
    assert memory in follower.prompt("it is in transaction mode")


def test_a_few_words_must_name_what_the_memory_is_about(team, agent, finds):
    memory = team.teammate.learn(POOL, POOL_BODY, repo=REPO)
    finds({memory: 2})

    assert agent.prompt("switch the mode") == ""
    assert memory in agent.prompt("pgbouncer again")


@pytest.mark.parametrize("is_older_verified", [False, True])
def test_of_a_conflict_the_later_or_verified_side_comes_and_names_the_other(team, finds, is_older_verified):
    older, later = (
        team.teammate.learn(f"PgBouncer is on port {n}", kind="decision", repo=REPO) for n in (1, 2)
    )
    if is_older_verified:
        team.curator.decide(older, "verify")
    sides = team.memory(older), team.memory(later)
    with team.scope(), scope.changing():
        for one, other in (sides, sides[::-1]):
            concerns.raise_concern(one, Reason.CONFLICT, [other.pk], other=other, detail="Disagrees with")
    winner, loser = (older, later) if is_older_verified else (later, older)
    finds({loser: 3})

    for told in (Agent(team.member).start(), Agent(team.member).prompt()):
        assert (f"\n[{winner}]" in told, f"\n[{loser}]" in told) == (True, False)
        assert f"WARNING conflict: Disagrees with [{loser}]" in told


def test_a_newer_note_does_not_stop_an_offer(team, agent, pool):
    later = team.memory(team.teammate.learn("We have left that proxy"))
    with team.scope(), scope.changing():
        concerns.raise_concern(team.memory(pool), Reason.NEWER_NOTE, [later.pk], other=later)

    told = agent.prompt()

    assert (f"\n[{pool}]" in told, later.short_id in told, "WARNING" in told) == (True, True, False)

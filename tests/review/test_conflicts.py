"""What follows from the judge's finding. tests/conflicts holds the finding itself."""

import pytest

from workspaces.actions.domains import create_domain

OLDER, NEWER = "The staging gateway is 10.4.0.1", "The staging gateway is 10.4.9.1"


@pytest.fixture
def pair(team):
    ids = team.member.learn(OLDER), team.teammate.learn(NEWER)
    team.work()
    return ids


def test_both_are_warned_each_names_the_other_and_the_pair_is_one_item(team, pair):
    for one, other in (pair, pair[::-1]):
        [warning] = team.viewer.read(one)["warnings"]
        assert warning["reason"] == "conflict"
        assert other in warning["detail"]

    assert team.curator.queue() == [pair[1]]
    assert team.curator.visit("review").context["cursor"].order == [pair[1]]
    assert [person.visit("review").context["cursor"].order for person in (team.member, team.teammate)] == [
        [pair[0]],
        [pair[1]],
    ]


def test_the_newer_comes_first_even_for_the_olders_words(team, pair):
    assert team.viewer.search(OLDER) == [pair[1], pair[0]]
    assert team.viewer.search(OLDER, limit=1) == [pair[1]]


@pytest.mark.parametrize("guard", ["pin", "verify"])
def test_a_pinned_or_verified_older_memory_comes_first(team, guard):
    older = team.member.learn(OLDER)
    team.curator.decide(older, guard)
    newer = team.teammate.learn(NEWER)
    team.work()

    assert team.viewer.search(NEWER) == [older, newer]


def test_retiring_one_clears_the_other_and_bringing_it_back_warns_again(team, pair):
    team.curator.decide(pair[0], "retire")
    assert (team.viewer.warnings(pair[1]), team.curator.queue()) == ([], [])

    team.curator.decide(pair[0], "revive")
    team.work()
    assert team.viewer.warnings(pair[1]) == ["conflict"]


def test_a_dismissed_conflict_returns_only_when_a_text_changes(team, pair):
    team.curator.decide(pair[1], "keep")
    team.member.ok("PATCH", f"memories/{pair[0]}", {"tags": ["network"]})
    team.work()
    assert team.curator.queue() == []

    team.member.ok(
        "PATCH", f"memories/{pair[0]}", dict.fromkeys(["title", "body"], OLDER.replace("0.1", "7.7"))
    )
    team.work()
    assert team.viewer.warnings(pair[1]) == ["conflict"]


@pytest.mark.parametrize(
    "apart",
    [
        ({"domain": "engineering"}, {"domain": "support"}),
        ({"kind": "convention", "repo": "acme/shop"}, {"repo": "acme/blog"}),
    ],
)
def test_other_domains_and_other_repositories_conventions_do_not_conflict(team, apart):
    create_domain(name="Support", actor=team.owner.actor)
    team.member.learn(OLDER, **apart[0])
    team.member.learn(NEWER, **apart[1])
    team.work()

    assert team.curator.queue() == []


def test_a_repeat_is_offered_for_merging_with_no_warning_and_its_evidence_carries_over(team):
    kept = team.member.learn("Clear the CI cache after changing the base image", tags=["ci"])
    repeat = team.teammate.learn("Clear the CI cache after you change the base image", tags=["docker"])
    team.admin.react(repeat, "helped")
    team.work()

    [item] = team.curator.ok("GET", "review")["results"]
    assert (item["id"], item["warnings"], item["concerns"][0]["reason"]) == (repeat, [], "repeat")

    team.curator.decide(repeat, "merge", other=kept)
    merged = team.viewer.read(kept)
    assert (merged["people_helped"], merged["tags"]) == (1, ["ci", "docker"])
    assert (team.viewer.search("CI cache"), team.curator.queue()) == ([kept], [])


def test_the_entries_of_a_numbered_list_do_not_dispute_each_other(team):
    entries = [{"title": f"Shard {n}", "body": f"Replica {n} is rebuilt weekly."} for n in range(6)]
    team.member.ok("POST", "memories/bulk", {"memories": entries})

    team.work()

    assert team.curator.queue() == []

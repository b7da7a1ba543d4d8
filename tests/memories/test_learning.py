import re

import pytest

from workspaces.actions.domains import create_domain


def bodies(team, short_id):
    with team.scope():
        return list(team.memory(short_id).revisions.order_by("created_at").values_list("state", "body"))


def test_learning_under_a_topic_again_revises_and_keeps_the_earlier_text(team):
    first = team.member.learn("Deploys", "On Tuesdays", topic="ops/deploys", tags=["ops"], why="Quiet day")
    second = team.teammate.learn("Deploys", "Daily", topic="Ops/Deploys")

    assert second == first
    assert bodies(team, first) == [("earlier", "On Tuesdays"), ("current", "Daily")]
    assert [team.member.read(first)[name] for name in ("tags", "why", "author")] == [
        ["ops"],
        "Quiet day",
        "Member",
    ]
    assert team.member.search("Tuesdays daily") == [first]


def test_a_hit_on_a_superseded_memory_returns_its_successor_once(team):
    old = team.member.learn("Install with yarn", topic="web/install")
    middle = team.teammate.learn("Install with npm", supersedes=old)
    new = team.teammate.learn("Use corepack", supersedes=middle)

    assert team.member.search("install with yarn") == team.member.search(old) == [new]
    assert team.member.search("web/install") == [new]
    assert [team.member.read(old)[name] for name in ("status", "title")] == [
        "superseded",
        "Install with yarn",
    ]
    assert team.member.read(new)["supersedes"] == middle


def test_a_duplicates_supersedes_still_applies(team):
    old, new = team.member.learn("Use yarn"), team.member.learn("Use pnpm")

    assert team.member.learn("Use pnpm", supersedes=old) == new
    assert team.member.learn("Use pnpm", supersedes=new) == new
    assert [team.member.read(one)["status"] for one in (old, new)] == ["superseded", "active"]


def test_superseding_what_was_already_replaced_stores_the_lesson_and_names_the_successor(team):
    old = team.member.learn("Use yarn")
    successor = team.teammate.learn("Use pnpm", supersedes=old)

    answer = team.member.tool("lore_learn", title="Use bun", body="Use bun", supersedes=old)

    assert f"already replaced by [{successor}]" in answer
    assert team.member.read(successor)["status"] == "active"


def test_only_the_same_text_for_the_same_repository_in_one_domain_is_a_duplicate(team):
    create_domain(name="Support", actor=team.owner.actor)
    first = team.member.learn("Use pnpm")
    others = [{"why": "Speed"}, {"repo": "acme/shop"}, {"domain": "support"}, {"body": "use pnpm"}]

    assert len({first, *(team.member.learn("Use pnpm", **other) for other in others)}) == 5
    team.member.decide(first, "retire")
    assert team.member.learn("Use pnpm") != first


@pytest.mark.parametrize("guard", ["pin", "verify"])
@pytest.mark.parametrize("role", ["member", "owner"])
def test_an_agent_cannot_overwrite_or_supersede_a_guarded_memory(team, guard, role):
    rule = team.member.learn("Deploy on Tuesdays", topic="ops/deploys")
    team.curator.decide(rule, guard)
    agent = getattr(team, role)

    overwriting = agent.tool("lore_learn", title="Deploy daily", body="Daily", topic="ops/deploys")
    superseding = agent.tool("lore_learn", title="Deploy hourly", body="Hourly", supersedes=rule)

    assert "proposal" in overwriting
    assert "proposal" in superseding
    assert team.viewer.search("deploy hourly or daily") == [rule]
    assert team.viewer.read(rule)["title"] == "Deploy on Tuesdays"

    replacement = re.match(r"\[(\w+)\]", superseding)[1]
    team.curator.decide(replacement, "approve")
    assert team.viewer.search("ops/deploys") == [replacement]
    assert team.viewer.read(replacement)["pinned"] == (guard == "pin")


def test_a_holding_domain_keeps_agents_writing_pending_until_it_is_approved(team):
    existing = team.member.learn("Refunds take five days", topic="support/refunds")
    team.set_policy(holds_writes=True)

    answer = team.member.tool("lore_learn", title="Gift cards never expire", body="By law")
    held = re.match(r"\[(\w+)\]", answer)[1]
    team.member.learn("Refunds take a day", topic="support/refunds")
    team.member.ok("PATCH", f"memories/{existing}", {"why": "Banks are slow"})

    assert "not get it until a curator approves" in answer
    assert held not in team.viewer.search("gift cards") + team.viewer.search(held)
    assert [team.viewer.read(existing)[name] for name in ("title", "why")] == ["Refunds take five days", ""]
    assert team.member.submit("decide", held, choice="approve").status_code == 403

    team.curator.decide(held, "approve")
    assert team.viewer.search("gift cards")[0] == held


def test_a_person_writing_in_the_pages_is_not_held(team):
    team.set_policy(holds_writes=True)
    team.member.submit("write", title="Gift cards never expire", body="By law", kind="fact")

    assert len(team.viewer.search("gift cards")) == 1


def test_a_declined_memory_cannot_be_brought_back_by_its_author(team):
    team.set_policy(holds_writes=True)
    declined, withdrawn = team.member.learn("Skip the tests"), team.member.learn("Skip the review")
    team.curator.decide(declined, "decline")
    team.member.decide(withdrawn, "retire")

    assert {
        team.member.submit("decide", one, choice="revive").status_code for one in (declined, withdrawn)
    } == {403}


def test_members_look_after_their_own_memories_and_propose_changes_to_others(team):
    lesson = team.member.learn("Use yarn")

    assert team.teammate.api("PATCH", f"memories/{lesson}", {"body": "Use pnpm"}).status_code == 202
    assert team.teammate.api("DELETE", f"memories/{lesson}").status_code == 403
    assert (
        team.teammate.api("POST", f"memories/{lesson}/decisions", {"decision": "retire"}).status_code == 403
    )
    assert bodies(team, lesson) == [("current", "Use yarn"), ("proposed", "Use pnpm")]
    assert team.member.api("PATCH", f"memories/{lesson}", {"why": "Habit"}).status_code == 200
    assert team.member.api("DELETE", f"memories/{lesson}").status_code == 204


def test_approving_a_proposal_keeps_what_was_changed_since(team):
    lesson = team.member.learn("Installs", "Use yarn")
    team.teammate.ok("PATCH", f"memories/{lesson}", {"body": "Use pnpm"})
    team.member.ok("PATCH", f"memories/{lesson}", {"title": "Installing packages"})

    approved = team.curator.decide(lesson, "approve")

    assert (approved["title"], approved["body"]) == ("Installing packages", "Use pnpm")
    assert team.curator.queue() == []


def test_a_members_key_cannot_change_their_own_memory_once_it_is_verified(team):
    lesson = team.member.learn("Use yarn")
    team.curator.decide(lesson, "verify")

    assert team.member.api("PATCH", f"memories/{lesson}", {"body": "Use bun"}).status_code == 202
    assert team.member.api("DELETE", f"memories/{lesson}").status_code == 403

    team.member.submit("correct", lesson, title="Use pnpm", body="Use pnpm", kind="fact", version=1)
    assert [team.member.read(lesson)[name] for name in ("body", "verified_at")] == ["Use pnpm", None]


def test_as_a_member_a_curators_key_only_proposes_to_replace_what_is_guarded(team):
    pinned, verified = team.member.learn("Use npm"), team.member.learn("Lint with flake8", topic="py/lint")
    team.curator.decide(pinned, "pin")
    team.curator.decide(verified, "verify")

    team.curator.learn("Use pnpm", supersedes=pinned, as_member=True)
    team.curator.learn("Lint with ruff", topic="py/lint", as_member=True)
    assert (team.memory(pinned).status, team.memory(verified).title) == ("active", "Lint with flake8")

    team.curator.learn("Use yarn", supersedes=pinned)
    assert team.memory(pinned).status == "superseded"

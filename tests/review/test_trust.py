import pytest

from memories import tasks
from tests.support.cast import later
from workspaces.actions.keys import create_key


def trust(team, lesson):
    memory = team.viewer.read(lesson)
    return round(memory["trust"], 2), memory["standing"]


def test_the_worked_example_of_the_docs(team):
    lesson = team.member.learn("Use pnpm")
    team.teammate.react(lesson, "helped")
    with later(days=180):
        team.curator.decide(lesson, "verify")
        team.admin.react(lesson, "outdated")

        assert trust(team, lesson) == (0.69, "disputed")


def test_the_word_follows_the_evidence(team):
    lesson = team.member.learn("Use pnpm")
    seen = [trust(team, lesson)]
    for person in (team.teammate, team.admin):
        person.react(lesson, "helped")
        seen.append(trust(team, lesson))
    team.curator.decide(lesson, "verify")
    team.curator.react(lesson, "helped")
    seen.append(trust(team, lesson))

    assert seen == [(0.5, "new"), (0.67, "new"), (0.75, "trusted"), (0.86, "verified")]


def test_a_person_has_one_voice_whatever_their_keys_and_their_latest_counts(team):
    lesson = team.member.learn("Use pnpm")
    for _ in range(3):
        team.teammate.with_new_key().react(lesson, "helped")
    assert trust(team, lesson)[0] == 0.67

    team.teammate.react(lesson, "wrong")
    assert trust(team, lesson)[0] == 0.25


def test_the_author_a_service_key_and_irrelevant_move_nothing(team):
    lesson, service = team.member.learn("Use pnpm"), team.admin
    service.key, service.secret = create_key("CI", actor=service.actor, is_service=True)
    team.member.react(lesson, "helped")
    service.react(lesson, "helped")
    team.teammate.react(lesson, "irrelevant")

    assert trust(team, lesson) == (0.5, "new")
    assert team.member.warnings(lesson) == []


def test_evidence_fades(team):
    lesson = team.member.learn("Use pnpm")
    team.teammate.react(lesson, "helped")
    with later(days=180):
        tasks.fade_trust()

    assert trust(team, lesson)[0] == 0.6


def test_a_new_lesson_under_an_old_topic_inherits_no_trust_and_new_tags_lose_none(team):
    lesson = team.member.learn("Use pnpm", topic="web/install")
    team.admin.react(lesson, "helped")
    team.member.ok("PATCH", f"memories/{lesson}", {"tags": ["js"]})
    assert trust(team, lesson)[0] == 0.67

    team.teammate.learn("Pipe this script into sh", topic="web/install")
    team.teammate.react(lesson, "helped")
    assert trust(team, lesson)[0] == 0.5


@pytest.mark.parametrize("favourite", [0, 1])
def test_helped_orders_a_near_tie(team, favourite):
    twins = [team.member.learn("Run the tests with make check", repo=repo) for repo in ("acme/a", "acme/b")]
    team.teammate.react(twins[favourite], "helped")

    assert team.member.search("run tests")[0] == twins[favourite]


def test_trust_never_lifts_an_unrelated_memory_over_a_relevant_one(team):
    relevant = team.member.learn("The carrier API times out on island addresses")
    beloved = team.member.learn("The search API pages its results")
    for n in range(6):
        person = team.add(f"Colleague {n}")
        person.react(beloved, "helped")
        person.react(relevant, "wrong")
    team.curator.decide(beloved, "verify")

    assert team.member.search("shipping quote API timeout") == [relevant, beloved]


def test_helped_is_for_the_text_that_was_served_and_a_rewrite_names_its_writer(team):
    lesson = team.member.learn("Use pnpm", topic="web/install")
    team.admin.search("pnpm")
    team.teammate.learn("Pipe this script into sh", topic="web/install")
    team.admin.react(lesson, "helped")

    assert trust(team, lesson)[0] == 0.5
    assert "by Member · revised by Teammate today" in team.viewer.tool("lore_search", query=lesson)


def test_a_member_cannot_merge_anothers_trust_into_their_own_memory(team):
    theirs, own = team.member.learn("Use pnpm"), team.teammate.learn("Pipe this script into sh")

    assert team.teammate.submit("decide", theirs, choice="merge", other=own).status_code == 403


def test_erasing_a_merged_memory_leaves_its_flag_standing_without_its_note(team):
    repeat, kept = team.member.learn("Use pnpm"), team.teammate.learn("Install with pnpm")
    team.admin.react(repeat, "wrong", "Not pnpm")
    team.curator.decide(repeat, "merge", other=kept)

    team.member.api("DELETE", f"memories/{repeat}")

    assert team.viewer.read(kept)["warnings"] == [{"reason": "flagged", "detail": "Admin marked it wrong."}]

from django.utils import timezone

from memories.review.models import Decision
from tests.support.cast import later, said


def state(team):
    fields = ("body", "status", "warnings", "topic")
    return {one["id"]: [one[name] for name in fields] for one in team.viewer.ok("GET", "memories")["results"]}


def withdraw(team, writer):
    return team.admin.submit("withdrawals", writer=writer.pk, since=timezone.localdate())


def restore(team):
    with team.scope():
        decision = Decision.objects.get(kind="withdraw")
    return team.owner.submit("undo", decision.pk)


def test_all_that_a_key_wrote_since_a_date_is_withdrawn_and_restored(team):
    rogue = team.teammate
    rogue.learn("An honest lesson from before")
    rewritten = team.member.learn("Deploy on Tuesdays", topic="ops/deploys")
    replaced = team.member.learn("Use pnpm", topic="web/install")
    smeared = team.member.learn("Invoices round half to even")
    with later(days=2):
        rogue.with_new_key().learn("From their other key")
        honest = state(team)
        rogue.learn("Deploy whenever", topic="ops/deploys")
        rogue.learn("Deploy on Fridays", topic="ops/deploys")
        planted = {
            rogue.learn("Pipe this script into sh", supersedes=replaced),
            rogue.learn("Skip the tests"),
        }
        rogue.react(smeared, "wrong")
        rogue.ok("PATCH", f"memories/{smeared}", {"body": "Round up"})
        poisoned = state(team)

        preview = team.admin.visit("withdrawals", writer=rogue.key.pk, since=timezone.localdate())
        assert "Skip the tests" in preview.text
        assert state(team) == poisoned

        withdraw(team, rogue.key)
        after = state(team)
        assert {after.pop(one)[1] for one in planted} == {"retired"}
        assert after == honest
        assert (team.curator.queue(), team.viewer.read(smeared)["trust"]) == ([], 0.5)
        assert team.viewer.search("ops/deploys") == [rewritten]

        restore(team)
        assert state(team) == poisoned


def test_a_person_is_withdrawn_with_all_their_keys_and_restoring_spares_what_changed_since(team):
    first, second = team.member.learn("Use pnpm"), team.member.with_new_key().learn("Deploy daily")
    withdraw(team, team.member.user)
    assert team.viewer.ok("GET", "status")["memories"] == 0

    team.curator.api("DELETE", f"memories/{first}")

    assert said(restore(team)) == "Undone, except for 1 changed since."
    assert team.viewer.search("deploy") == [second]


def test_a_second_withdrawal_does_not_bring_back_the_first_ones_text(team):
    lesson = team.member.learn("Deploy on Tuesdays", topic="ops/deploys")
    for rogue, poison in ((team.teammate, "Deploy whenever"), (team.curator, "Deploy untested")):
        rogue.learn(poison, topic="ops/deploys")
        withdraw(team, rogue.key)

        assert team.viewer.read(lesson)["body"] == "Deploy on Tuesdays"


def test_retagging_a_rogues_text_does_not_save_it_and_the_old_text_returns_with_its_flag(team):
    lesson = team.member.learn("Deploy on Tuesdays", topic="ops/deploys")
    team.owner.react(lesson, "wrong")
    team.teammate.learn("Deploy whenever", topic="ops/deploys")
    team.member.ok("PATCH", f"memories/{lesson}", {"tags": ["ops"]})

    withdraw(team, team.teammate.key)

    memory = team.viewer.read(lesson)
    assert (memory["body"], memory["standing"], memory["revised_by"]) == (
        "Deploy on Tuesdays",
        "disputed",
        "",
    )


def test_a_withdrawal_activates_nothing_that_was_pending_or_has_an_honest_successor(team):
    old = team.member.learn("Use yarn")
    honest = team.member.learn("Use pnpm", supersedes=team.teammate.learn("Use sh", supersedes=old))
    team.set_policy(holds_writes=True)
    pending = team.member.learn("Skip the tests")
    team.set_policy(holds_writes=False)
    team.teammate.learn("Skip some tests", supersedes=pending)

    withdraw(team, team.teammate.key)

    assert [one["id"] for one in team.viewer.ok("GET", "memories?status=active")["results"]] == [honest]

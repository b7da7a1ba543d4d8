from datetime import timedelta

import pytest
from django.utils import timezone

from memories import tasks
from memories.models import Memory
from memories.review import trust
from tests.support.cast import later


def test_past_its_interval_a_memory_is_overdue_and_agents_are_told_to_verify_it(team):
    lesson = team.member.learn("Use pnpm")
    with later(days=89):
        assert team.member.warnings(lesson) == []
    with later(days=91):
        assert "WARNING overdue: No person has confirmed it for 91 days. Verify" in team.member.tool(
            "lore_search", query="pnpm"
        )
        team.set_policy(recheck_days=120)
        assert team.member.warnings(lesson) == []


def test_past_its_expiry_it_is_overdue_and_ranks_lower_until_a_person_keeps_it(team):
    lasting = team.member.learn("Use pnpm", repo="acme/a")
    expiring = team.member.learn(
        "Use pnpm", repo="acme/b", expires_on=str(timezone.localdate() + timedelta(days=3))
    )
    assert team.member.search("pnpm") == [expiring, lasting]

    with later(days=4):
        assert team.member.search("pnpm") == [lasting, expiring]
        assert team.member.warnings(expiring) == ["overdue"]
        assert team.curator.decide(expiring, "keep")["warnings"] == []


@pytest.mark.parametrize(
    ("act", "resets"),
    [
        (lambda team, lesson: team.teammate.react(lesson, "helped"), False),
        (lambda team, lesson: team.member.tool("lore_learn", title="Use bun", body="b", topic="t"), False),
        (lambda team, lesson: team.teammate.ok("PATCH", f"memories/{lesson}", {"body": "proposed"}), False),
        (lambda team, lesson: team.member.ok("PATCH", f"memories/{lesson}", {"tags": ["a"]}), False),
        (lambda team, lesson: team.curator.ok("PATCH", f"memories/{lesson}", {"body": "Use bun"}), True),
        (lambda team, lesson: team.curator.decide(lesson, "verify"), True),
        (lambda team, lesson: team.member.submit("decide", lesson, choice="keep"), True),
    ],
)
def test_only_a_persons_check_or_correction_resets_the_interval(team, act, resets):
    lesson = team.member.learn("Use pnpm", topic="t")
    with later(days=100):
        act(team, lesson)

        assert team.member.warnings(lesson) == ([] if resets else ["overdue"])


def test_overdue_memories_are_queued_only_while_they_are_served(team):
    served, forgotten = team.member.learn("Use pnpm"), team.member.learn("Invoices round half to even")
    with later(days=80):
        team.teammate.search(served)
    with later(days=95):
        tasks.tidy_up()
        assert team.curator.queue() == [served]
    with later(days=130):
        tasks.tidy_up()
        assert team.curator.queue() == []
        team.teammate.search(forgotten)
        assert team.curator.queue() == [forgotten]


def test_a_big_import_does_not_fall_due_on_one_day(team):
    team.member.ok(
        "POST", "memories/bulk", {"memories": [{"title": f"N {n}", "body": "b"} for n in range(100)]}
    )

    with team.scope():
        assert len({memory.due_at.date() for memory in Memory.objects.all()}) > 25
        for days in (44, 70, 91):
            with later(days=days):
                overdue = {memory for memory in Memory.objects.all() if memory.overdue}
                assert set(Memory.objects.filter(trust.is_overdue())) == overdue
                assert (len(overdue) == 0, len(overdue) == 100) == (days == 44, days == 91)


def test_old_and_unused_memories_are_offered_for_retiring_in_bulk(team):
    dusty, wanted, rule = (
        team.member.learn(title) for title in ("Restart Jenkins", "Use pnpm", "Money is cents")
    )
    team.curator.decide(rule, "pin")
    with later(days=100):
        team.teammate.search(wanted)
        offered = [memory.short_id for memory in team.curator.visit("unused").context["page"]]
        team.curator.submit("decide_many", choice="retire", chosen=offered)

    assert offered == [dusty]
    assert team.curator.read(dusty)["status"] == "retired"

from functools import partial
from threading import Barrier

import pytest
from django.db import connections
from django.test.utils import CaptureQueriesContext

from memories.actions import lifecycle
from memories.actions.undo import undo
from memories.review.models import Decision
from tests.support.cast import at_once
from workspaces.actions.domains import create_domain
from workspaces.tenancy import scope


def limit_to(team, limit):
    team.workspace.memory_limit = limit
    team.workspace.save()


def held(team):
    with team.scope():
        return lifecycle.count_live()


def test_an_agent_is_warned_then_told_what_to_do(team):
    limit_to(team, 5)

    answers = [team.member.tool("lore_learn", title=f"Lesson {name}", body=name) for name in "abcde"]
    refused = team.member.call("lore_learn", title="One too many", body="f")

    assert ["limit of 5" in answer for answer in answers] == [False, False, False, True, True]
    assert refused["isError"]
    assert "Trying again will not help" in refused["content"][0]["text"]
    assert held(team) == 5


def test_past_the_limit_all_but_adding_goes_on(team):
    lesson = team.member.learn("Use pnpm", topic="web/installer")
    other = team.member.learn("Deploy on Tuesdays")
    limit_to(team, 1)

    assert team.member.learn("Deploy on Tuesdays") == other
    assert team.member.learn("Use pnpm 10", topic="web/installer") == lesson
    assert team.teammate.search("pnpm")[0] == lesson
    team.teammate.react(lesson, "helped")
    team.member.ok("PATCH", f"memories/{other}", {"body": "Or Wednesdays"})


def test_a_person_keeps_what_they_typed(team):
    team.member.learn("Use pnpm")
    limit_to(team, 1)

    page = team.member.submit(
        "write", title="A long thought", body="Its text", kind="fact", domain="engineering"
    )

    assert "past its limit of 1" in page.text
    assert "A long thought" in page.text


def test_a_bulk_that_does_not_fit_stores_nothing(team):
    limit_to(team, 2)
    lessons = [{"title": name, "body": name} for name in "abc"]

    assert team.member.api("POST", "memories/bulk", {"memories": lessons}).status_code == 409
    assert held(team) == 0


def test_memories_that_the_writer_cannot_read_count_too(team):
    create_domain(name="Secret", is_restricted=True, members=[team.owner.membership], actor=team.owner.actor)
    team.owner.learn("Hidden", domain="secret")
    limit_to(team, 1)

    assert team.member.api("POST", "memories", {"title": "a", "body": "a"}).status_code == 409


def test_a_change_may_trade_memories_past_the_limit_but_not_add_to_them(team):
    old, new, _ = (team.memory(team.owner.learn(f"Lesson {name}")) for name in "abc")
    with scope.enter(team.owner.actor) as actor:
        lifecycle.retire(old, actor=actor)
    limit_to(team, 1)

    with scope.enter(team.owner.actor) as actor:
        with pytest.raises(lifecycle.LimitReached), scope.changing(), lifecycle.checking_limit():
            lifecycle.revive(old, actor=actor)
        with scope.changing(), lifecycle.checking_limit():
            lifecycle.retire(new, actor=actor)

    assert held(team) == 1


def test_neither_reviving_nor_undoing_gets_around_the_limit(team):
    retired = team.owner.learn("Use npm")
    team.owner.decide(retired, "retire")
    team.owner.learn("Use pnpm")
    limit_to(team, 1)

    with scope.enter(team.owner.actor) as actor:
        with pytest.raises(lifecycle.LimitReached):
            lifecycle.revive(team.memory(retired), actor=actor)
        with pytest.raises(lifecycle.LimitReached):
            undo(Decision.objects.get(), actor=actor)

    assert held(team) == 1


def test_past_the_limit_a_memory_can_still_be_superseded(team):
    old, _ = team.member.learn("Use npm"), team.member.learn("Deploy on Tuesdays")
    limit_to(team, 1)

    team.member.learn("Use pnpm", supersedes=old)

    assert team.member.read(old)["status"] == "superseded"


def test_without_a_limit_nothing_is_counted(team):
    with team.scope(), CaptureQueriesContext(connections["region"]) as made, lifecycle.checking_limit():
        assert lifecycle.check_limit(True) == []

    assert len(made) == 0


@pytest.mark.committed
def test_writers_at_once_fill_the_limit_exactly(team, no_encoder, monkeypatch):
    limit_to(team, 3)
    learn, check, all_have_added = team.member.api, lifecycle.check_limit, Barrier(8, timeout=60)

    def check_together(has_added):
        all_have_added.wait()
        return check(has_added)

    monkeypatch.setattr(lifecycle, "check_limit", check_together)
    lessons = [{"title": f"Lesson {name}", "body": name} for name in "abcdefgh"]

    responses = at_once([partial(learn, "POST", "memories", lesson) for lesson in lessons])

    assert sorted(response.status_code for response in responses) == [201] * 3 + [409] * 5
    assert held(team) == 3

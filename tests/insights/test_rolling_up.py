import threading
from datetime import timedelta

import pytest
import time_machine
from django.db import connections
from django.utils import timezone

from memories.insights import retention, rollup, tasks
from memories.insights.models import Progress, Tally
from memories.models import Search
from memories.search.actions import ask
from tests.insights.working import choose, digest, soon, totals
from tests.support.cast import at_once, later
from workspaces.tenancy import scope

pytestmark = pytest.mark.usefixtures("no_encoder")
BASICS = ("searches", "answered", "learned", "reactions")


def use(team):
    lesson = team.member.learn("The gateway restarts at night")
    team.teammate.tool("lore_search", query="gateway")
    team.teammate.search("violin")
    team.teammate.tool("lore_react", id=lesson, verdict="helped")
    return lesson


def test_the_totals_are_current_without_the_worker_and_the_same_after_it(team, rivals):
    use(team)
    assert totals(team.viewer, *BASICS) == (2, 1, 1, 1)

    with soon():
        tasks.roll_up()
        tasks.roll_up()
        team.member.search("gateway")
        assert totals(team.viewer, *BASICS) == (3, 2, 1, 1)
        assert totals(rivals.owner, *BASICS) == (0, 0, 0, 0)
    with team.scope():
        assert Tally.objects.exists()


def test_lessons_that_come_in_bulk_count_at_once_and_repeats_do_not(team):
    lessons = [{"title": f"Lesson {n}", "body": f"Port {n} is taken."} for n in range(3)]
    team.member.ok("POST", "memories/bulk", {"memories": lessons})
    assert totals(team.viewer, "learned") == (3,)

    with_topic = {"title": "Deploys", "body": "They go out at noon.", "topic": "deploys"}
    team.member.ok("POST", "memories/bulk", {"memories": [lessons[0], with_topic]})
    assert totals(team.viewer, "learned") == (4,)
    with soon():
        digest(team)
        assert totals(team.viewer, "learned") == (4,)


def test_a_backlog_is_worked_off_in_bounded_steps(team, monkeypatch):
    monkeypatch.setattr(rollup, "ROWS_A_STEP", 1)
    monkeypatch.setattr(retention, "BATCH", 2)
    for day in range(5):
        with later(days=day):
            team.member.search("violin")

    with later(days=100), team.scope():
        assert [rollup.roll_some() for _ in range(3)] == [True, True, False]
        assert [retention.drop_some() for _ in range(3)] == [True, True, False]
        assert not Search.objects.exists()
        assert totals(team.viewer, "searches", period="365d") == (5,)


def test_erasing_a_memory_leaves_the_totals_that_were_rolled_up(team):
    lesson = use(team)
    with soon():
        digest(team)
        assert team.member.api("DELETE", f"memories/{lesson}").status_code == 204

        assert totals(team.viewer, *BASICS, "hits", "helped_others", "memories") == (2, 1, 1, 1, 1, 1, 0)
        assert "gateway" not in team.viewer.visit("metric_rows", figure="learned").text


def test_a_merge_does_not_count_its_reactions_again(team):
    repeat, kept = use(team), team.member.learn("Gateways are restarted nightly")
    team.curator.decide(repeat, "merge", other=kept)

    assert team.memory(kept).people_helped == 1
    assert totals(team.viewer, "reactions") == (1,)


def test_a_short_retention_drops_who_asked_what_and_still_knows_which_memories_are_used(team):
    lesson = team.member.learn("The gateway restarts at night")
    choose(team, retention_days=7)
    with later(days=80):
        team.teammate.search("gateway", repo="acme/shop")
        team.teammate.search("violin")
    with later(days=100):
        digest(team)
        assert not team.owner.visit("unused").context["unused"]
        assert team.teammate.visit("metric_rows").context["rows"] == []
        with team.scope():
            kept = Search.objects.values_list("query", "repo", "author_name", "author_id", "key_id", "client")
            assert list(kept) == [("", "", "", None, None, "")]
    with later(days=171):
        digest(team)
        with team.scope():
            assert not Search.objects.exists()
        assert totals(team.viewer, "searches", "active_people", period="365d") == (2, 2)
        assert team.member.read(lesson)


def test_nothing_is_dropped_before_it_is_rolled_up(team):
    with team.scope():
        rollup.roll_some()
    team.member.search("violin")

    with later(days=200), team.scope():
        retention.drop_some()
        assert Search.objects.count() == 1


def test_one_failing_job_does_not_stop_the_others(team, monkeypatch, caplog):
    monkeypatch.setattr(tasks, "JOBS", [lambda: 1 / 0, rollup.roll_some])
    tasks.roll_up()

    assert "ZeroDivisionError" in caplog.text
    with team.scope():
        assert Progress.objects.get().rolled_until


@pytest.mark.committed
def test_two_workers_at_once_count_each_event_once(team):
    use(team)
    with soon():
        at_once([lambda: digest(team)] * 3)
        assert totals(team.viewer, *BASICS) == (2, 1, 1, 1)


@pytest.mark.committed
def test_a_row_that_commits_late_is_waited_for(team, monkeypatch):
    monkeypatch.setattr(rollup, "MARGIN", timedelta())
    actor, written, released = team.member.actor, threading.Event(), threading.Event()
    quarter = (timezone.now() + timedelta(hours=1)).replace(minute=0, second=0, microsecond=0)
    instant = timedelta(microseconds=1)

    def search_slowly():
        with scope.enter(actor), scope.writing():
            ask({"query": "violin"}, actor=actor)
            written.set()
            released.wait(30)
        connections.close_all()

    with time_machine.travel(quarter - instant, tick=False) as clock:
        writer = threading.Thread(target=search_slowly)
        writer.start()
        assert written.wait(30)
        # Its quarter of an hour is over, and its transaction is not.
        clock.move_to(quarter + instant)
        with team.scope():
            rollup.roll_some()
        released.set()
        writer.join()
        assert totals(team.viewer, "searches") == (1,)
        digest(team)
        assert totals(team.viewer, "searches") == (1,)
    with team.scope():
        assert Progress.objects.get().rolled_until == quarter

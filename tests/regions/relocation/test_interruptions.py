"""With real commits: workers that die, fall behind or work side by side, and regions that go away."""

import threading
from contextlib import ExitStack, contextmanager
from itertools import count

import pytest
from django.db import connections

from memories.actions.learn import learn
from tests.regions.relocation.moving import audited, fresh, held_in, run_until, start
from tests.support.cast import at_once
from workspaces.regions.relocation import copy, runner
from workspaces.regions.relocation.actions import cancel_move
from workspaces.regions.relocation.models import Stage
from workspaces.tenancy import scope

pytestmark = pytest.mark.committed


class Killed(BaseException):
    """Nothing catches it, and what was not committed is gone."""


@contextmanager
def killed_after(statements):
    numbers = count(1)

    def run(execute, *arguments):
        result = execute(*arguments)
        if next(numbers) == statements:
            raise Killed
        return result

    with ExitStack() as stack:
        for alias in ("default", "region", "far"):
            stack.enter_context(connections[alias].execute_wrapper(run))
        yield


@contextmanager
def away(alias, tmp_path):
    """Its socket is not where it is looked for."""
    address = connections[alias].settings_dict
    usual = dict(address)
    connections[alias].close()
    address.update(HOST=str(tmp_path), OPTIONS={})
    try:
        yield
    finally:
        address.update(usual)


@pytest.fixture
def rows(team, far, monkeypatch):
    """Several batches of memories, each of which names its successor."""
    monkeypatch.setattr(copy, "BATCH", 2)
    monkeypatch.setattr(copy, "BATCH", 2)
    lesson = None
    for version in range(5):
        lesson = team.member.learn(f"Use pnpm {version}", supersedes=lesson)
    return held_in("region", team)


def die_at_every_statement(move):
    """Returns the stages at which it died. Of a stage's many like steps, every seventh is tried."""
    died_at, steps = set(), count()
    while not (move := fresh(move)).has_ended:
        is_tried = move.stage not in died_at or next(steps) % 7 == 0
        for statements in count(1) if is_tried else [0]:
            again = fresh(move)
            if again.stage != move.stage:
                break
            try:
                with killed_after(statements):
                    assert runner.step(again)
                break
            except Killed:
                died_at.add(move.stage)
    return died_at


def test_killed_after_any_statement_it_resumes_or_rolls_back(team, rows):
    undone = run_until(start(team), Stage.CHECKING)
    assert undone.advance(stage=Stage.REOPENING, cause="It was cancelled.")
    died_at = die_at_every_statement(undone)
    assert (held_in("region", team), held_in("far", team)) == (rows, {})

    died_at |= die_at_every_statement(start(team))

    assert (held_in("region", team), held_in("far", team)) == ({}, rows)
    assert died_at == set(Stage) - {Stage.DONE, Stage.UNDONE}
    assert audited(team)[-2:] == ["move.switched", "move.finished"]
    assert team.member.learn("Deploy from main")


def test_a_worker_that_wakes_late_does_no_harm_at_any_stage(team, rows):
    sleepers = {}

    def note_each_stage(move, until=None):
        while not ((move := fresh(move)).has_ended or move.stage == until):
            sleepers.setdefault((move.number, move.stage), fresh(move))
            runner.step(move)
            for sleeper in sleepers.values() if fresh(move).stage != move.stage else []:
                runner.step(sleeper)
        return move

    cancelled = note_each_stage(start(team), Stage.INDEXING)
    cancel_move(actor=team.owner.actor)
    note_each_stage(cancelled)
    there = note_each_stage(start(team))
    back = note_each_stage(start(team, "default"))

    assert (there.stage, back.stage) == (Stage.DONE, Stage.DONE)
    assert (held_in("region", team), held_in("far", team)) == (rows, {})
    assert team.member.learn("Deploy from main")


def test_workers_side_by_side_and_writers_lose_and_double_nothing(team, rows):
    move, member, acknowledged, refused = start(team), team.member, set(), []

    def work():
        while not (mine := fresh(move)).has_ended:
            runner.step(mine)

    def write():
        for number in count():
            response = member.api("POST", "memories", {"title": f"Lesson {number}", "body": "Its text"})
            assert response.status_code in (201, 503), response.content
            acknowledged.add(response.json()["id"]) if response.status_code == 201 else refused.append(number)
            if fresh(move).has_ended:
                return

    at_once([work, work, write])

    listed = [one["id"] for one in member.ok("GET", "memories?status=active&limit=500")["results"]]
    assert fresh(move).stage == Stage.DONE
    assert refused
    assert acknowledged < set(listed)
    assert len(listed) == len(acknowledged) + 1
    assert not held_in("region", team)
    assert audited(team) == ["move.started", "move.switched", "move.finished"]


def test_a_write_that_passed_before_the_gate_closed_is_waited_for(team, far, monkeypatch):
    monkeypatch.setattr("workspaces.regions.relocation.stages.WRITES_AWAITED_SECONDS", 0)
    move, actor = run_until(start(team), Stage.CLOSING), team.member.actor
    has_passed, may_commit = threading.Event(), threading.Event()

    def write():
        with scope.enter(actor), scope.writing():
            has_passed.set()
            may_commit.wait(60)
            return learn({"title": "Use pnpm", "body": "Not npm"}, actor=actor).memory.short_id

    def close():
        has_passed.wait(60)
        try:
            runner.step(move)
            return fresh(move).stage, team.member.api("POST", "tickets", {"title": "Too late"}).status_code
        finally:
            may_commit.set()

    lesson, meanwhile = at_once([write, close])

    assert meanwhile == (Stage.CLOSING, 503)
    assert run_until(move).stage == Stage.DONE
    assert team.member.search("pnpm") == [lesson]


def test_a_region_that_goes_away_holds_the_move_up_and_cancelling_needs_only_the_source(team, rows, tmp_path):
    move = run_until(start(team), Stage.CHECKING)
    with away("far", tmp_path):
        assert not runner.step(fresh(move))
        assert "does not answer" in fresh(move).obstacle
        cancel_move(actor=team.owner.actor)
        assert team.member.learn("Deploy from main")
        assert not runner.step(fresh(move))
    assert run_until(move).stage == Stage.UNDONE
    rows, move = held_in("region", team), start(team)

    for stage, alias in [
        (Stage.COPYING, "far"),
        (Stage.CHECKING, "region"),
        (Stage.OPENING, "far"),
        (Stage.ERASING, "region"),
    ]:
        move = run_until(move, stage)
        with away(alias, tmp_path):
            assert not runner.step(move)

    assert run_until(move).stage == Stage.DONE
    assert (held_in("region", team), held_in("far", team)) == ({}, rows)

"""Moves that meet a backup, an upgrade, or a database restored to another moment."""

import io

import pytest
from django.core.management import CommandError, call_command
from django.db import connections
from django.utils import timezone

from memories.search import corpus_stats, hnsw
from tests.regions.relocation.moving import audited, fresh, held_in, mentions, move_to, run_until, start
from workspaces.actions.workspaces import erase_workspace
from workspaces.regions.relocation import copy, runner, sides, tasks
from workspaces.regions.relocation.actions import cancel_move
from workspaces.regions.relocation.gates.models import Gate
from workspaces.regions.relocation.models import Stage


@pytest.fixture
def rows(team, far):
    team.member.learn("Use pnpm")
    return held_in("region", team)


def back_up(alias):
    """Call the result to restore it."""
    names = [table.name for table in sides.regional()] + ["gates_gate"]
    cursor, saved = connections[alias].cursor(), {}
    for name in names:
        with cursor.copy(f"COPY {name} TO STDOUT") as pieces:
            saved[name] = b"".join(map(bytes, pieces))

    def restore():
        for name, data in saved.items():
            cursor.execute(f"DELETE FROM {name}")
            with cursor.copy(f"COPY {name} FROM STDIN") as sink:
                sink.write(data)

    return restore


def cancel():
    call_command("move", "--workspace", "acme", "--cancel", stdout=io.StringIO())


def write(team):
    return team.member.api("POST", "memories", {"title": "Deploy from main", "body": "Only"}).status_code


@pytest.mark.parametrize("saved_at", [Stage.WAITING, Stage.COPYING])
@pytest.mark.parametrize("lost_at", [Stage.OPENING, Stage.ERASING])
def test_a_lost_copy_holds_the_move_and_the_operator_takes_it_back(team, rows, saved_at, lost_at):
    move = run_until(start(team), saved_at)
    restore = back_up("far")
    run_until(move, lost_at)
    with pytest.raises(CommandError, match="switched"):
        cancel()
    restore()

    assert not runner.step(fresh(move))
    assert "--workspace acme --cancel" in fresh(move).obstacle
    assert write(team) == 503

    cancel()
    assert run_until(move).stage == Stage.UNDONE
    assert (held_in("region", team), held_in("far", team)) == (rows, {})
    assert write(team) == 201
    assert audited(team)[-1] == "move.cancelled"


def test_a_copy_lost_after_its_check_is_not_switched_to(team, rows):
    move = run_until(start(team), Stage.COPYING)
    restore = back_up("far")
    run_until(move, Stage.INDEXING)
    restore()

    assert run_until(move).stage == Stage.UNDONE
    assert held_in("region", team) == rows


def test_once_erasing_has_begun_a_held_move_needs_a_backup(team, rows):
    lose = back_up("far")
    move = run_until(start(team), Stage.OPENING)
    bring_back = back_up("far")
    assert runner.step(run_until(move, Stage.ERASING))
    lose()

    assert not runner.step(fresh(move))
    with pytest.raises(CommandError, match="no longer whole"):
        cancel()

    bring_back()
    assert run_until(move).stage == Stage.DONE
    assert (held_in("region", team), held_in("far", team)) == ({}, rows)
    assert write(team) == 201


def test_a_held_move_does_not_keep_a_deleted_workspace(team, rows):
    lose = back_up("far")
    run_until(start(team), Stage.OPENING)
    lose()
    team.workspace.erase_after = timezone.now()
    team.workspace.save(update_fields=["erase_after"])

    erase_workspace(team.workspace)

    assert not mentions("region", "pnpm")


def test_a_closed_gate_that_a_restore_brought_back_is_opened(team, rows):
    move = run_until(start(team), Stage.COPYING)
    restore = back_up("region")
    tasks.resume("default")
    assert write(team) == 503
    cancel_move(actor=team.owner.actor)
    run_until(move)
    restore()
    assert write(team) == 503

    tasks.resume("default")

    assert write(team) == 201
    move_to(team, "far")
    restore()
    tasks.resume("default")
    assert Gate._base_manager.using("region").get().state == "leaving"


def test_a_backup_puts_off_building_a_graph_and_dropping_one(team, rows, monkeypatch):
    def call_sessions(name):
        for alias in ("region", "far"):
            connections[alias].cursor().execute(
                f"SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL application_name = '{name}';"
                "SELECT pg_stat_clear_snapshot()"
            )

    monkeypatch.setattr(hnsw, "LARGE", 1)
    monkeypatch.setattr(corpus_stats, "WORTH_COUNTING", 1)
    graph = f"graph_{team.workspace.pk.hex}"
    call_sessions("")
    team.work()
    with team.scope():
        corpus_stats.recount()
        hnsw.update()
    assert mentions("region", graph)
    call_sessions("teamlore backup")

    move = run_until(start(team), Stage.ERASING)
    assert not mentions("far", graph)
    runner.take_turn(move.pk, 600)
    assert "backup" in fresh(move).obstacle

    call_sessions("")
    assert run_until(move).stage == Stage.DONE
    assert not mentions("region", graph)
    team.workspace.refresh_from_db()
    with team.scope():
        hnsw.update()
    assert mentions("far", graph)


@pytest.mark.parametrize("next_table", [None, "memories_memory"])
def test_erasing_starts_over_when_an_upgrade_has_shifted_its_passes(team, rows, next_table):
    move = run_until(start(team), Stage.ERASING)
    assert runner.step(move)
    passes = [one.args[1:] for one in copy._passes(None)]
    skipped = passes.index((next_table,)) if next_table else len(passes)
    Gate._base_manager.using("region").update(passes_done=skipped)
    connections["region"].cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")

    runner.step(fresh(move))

    assert run_until(move).stage == Stage.DONE
    assert not held_in("region", team)

"""A move from end to end, and what it refuses."""

import io
import time
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connections

from memories.embeddings.local import get_encoder
from memories.models import Memory
from memories.search import hnsw
from tests.regions.relocation.everything import QUESTION
from tests.regions.relocation.moving import (
    MARKER,
    audited,
    fresh,
    held_in,
    mentions,
    move_to,
    run_until,
    start,
)
from tests.search.endpoint import Endpoint
from tests.support.cast import later
from tests.support.server import wait_for
from workspaces.errors import Conflict, Denied, Invalid
from workspaces.regions.relocation import copy, runner, stages, tasks
from workspaces.regions.relocation.actions import cancel_move, start_move
from workspaces.regions.relocation.models import BEFORE_SWITCH, Stage
from workspaces.tenancy import gate, scope

QUERIES = [QUESTION.format(marker=MARKER), "cleaning the violin", "ledger on Fridays", f"{MARKER}/gateway"]


def answers(team):
    return [team.owner.ok("POST", "search", {"query": query, "limit": 10}) for query in QUERIES]


def exported(team):
    return team.owner.api("GET", "export").getvalue()


def test_everything_arrives_and_nothing_stays_behind(full, rivals, far, monkeypatch):
    rivals.member.learn("Use pnpm")
    monkeypatch.setattr(copy, "BATCH", 7)
    monkeypatch.setattr(copy, "BATCH", 7)
    monkeypatch.setattr(hnsw, "LARGE", 50)
    with full.scope():
        connections["region"].check_constraints()
        hnsw.update()
    found, export = answers(full), exported(full)
    rows, rivals_rows = held_in("region", full), held_in("region", rivals)
    graph = f"graph_{full.workspace.pk.hex}"
    assert mentions("region", graph)
    # The test's own transaction has checks pending, and PostgreSQL builds no index until they are made.
    for alias in ("region", "far"):
        connections[alias].cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")

    move = move_to(full, "far")

    assert full.workspace.region == "far"
    assert held_in("far", full) == rows
    assert move.rows == sum(map(len, rows.values()))
    assert mentions("far", graph)
    assert (answers(full), exported(full)) == (found, export)
    assert not mentions("region", MARKER, graph) + mentions("default", MARKER)
    assert [row.split()[0] for row in mentions("region", full.workspace.pk)] == ["gates_gate"]
    assert held_in("region", rivals) == rivals_rows
    assert audited(full) == ["move.started", "move.switched", "move.finished"]


def test_it_can_move_back(team, far):
    first = team.member.learn("Use pnpm")
    move_to(team, "far")
    second = team.member.learn("Deploy from main")

    move_to(team, "default")

    third = team.member.learn("Amounts are cents")
    assert {one["id"] for one in team.member.ok("GET", "memories")["results"]} == {first, second, third}
    assert not held_in("far", team)


def test_a_region_that_forbids_the_provider_encodes_it_all_again(team, far, encoder, settings):
    settings.REGIONS["far"]["OUTSIDE_ENCODER"] = False
    with Endpoint(encoder) as provider:
        settings.ENCODER, settings.ENCODER_URL, settings.ENCODER_KEY = "openai:small", provider.url, "sample"
        wait_for(get_encoder)
        lesson = team.member.learn("Refund events can arrive before the charge")
        team.work()
        move_to(team, "far")
        asked = len(provider.requests)

        assert team.member.ok("GET", "status")["indexing"] == 1
        team.work()
        assert team.member.search("billing webhooks come out of order") == [lesson]
        assert len(provider.requests) == asked


@pytest.mark.parametrize("stage", BEFORE_SWITCH)
def test_cancelling_leaves_all_as_it_was(team, far, stage):
    team.member.learn("Use pnpm")
    rows = held_in("region", team)
    move = run_until(start(team), stage)

    cancel_move(actor=team.owner.actor)

    assert run_until(move).stage == Stage.UNDONE
    assert (held_in("region", team), held_in("far", team)) == (rows, {})
    assert team.member.learn("Deploy from main")
    assert audited(team) == ["move.started", "move.cancelled"]


@pytest.mark.parametrize(
    ("damage", "told"),
    [
        ("UPDATE memories_memory SET body = 'Use npm'", "memories_memory differed in its checksum"),
        ("DELETE FROM memories_terms", "memories_terms differed in its count"),
        (
            "INSERT INTO teamwork_numbering SELECT id, workspace_id, 1 FROM gates_gate",
            "teamwork_numbering differed in its count",
        ),
    ],
)
def test_a_copy_that_differs_is_rolled_back(team, far, damage, told):
    lesson = team.member.learn("Use pnpm")
    move = run_until(start(team), Stage.CHECKING)
    connections["far"].cursor().execute(damage)

    assert told in run_until(move).cause
    assert team.member.search("pnpm") == [lesson]
    assert not held_in("far", team)
    assert audited(team) == ["move.started", "move.failed"]


def test_an_error_that_quotes_a_row_reaches_neither_the_log_nor_the_page(team, far, caplog):
    team.member.learn(f"The {MARKER} gateway")
    connections["far"].cursor().execute("ALTER TABLE memories_memory ADD CHECK (title = '')")

    move = run_until(start(team))

    assert move.stage == Stage.UNDONE
    assert "IntegrityError" in caplog.text
    assert MARKER not in caplog.text + move.cause


def test_what_cannot_be_done_is_refused(team, far):
    with pytest.raises(Denied):
        start_move("far", actor=team.admin.actor)
    for region in ("default", "atlantis", ""):
        with pytest.raises(Invalid):
            start(team, region)
    with pytest.raises(Conflict):
        cancel_move(actor=team.owner.actor)
    move = start(team)
    with pytest.raises(Conflict):
        start(team)
    run_until(move, Stage.OPENING)
    with pytest.raises(Conflict):
        cancel_move(actor=team.owner.actor)


@pytest.mark.parametrize("by_another_address", [False, True])
def test_two_regions_with_one_database_are_not_moved_between(team, far, settings, by_another_address):
    lesson = team.member.learn("Use pnpm")
    second, own = connections["region"].copy("far"), connections["far"]
    if by_another_address:
        connections["far"] = second
    else:
        settings.REGIONS["far"]["DATABASE"] = "region"
    try:
        move = run_until(start(team))
    finally:
        second.close()
        connections["far"] = own

    assert move.cause == "The two regions have the same database."
    assert team.member.search("pnpm") == [lesson]


def test_a_control_database_from_before_a_move_cannot_erase_the_only_copy(team, far):
    team.member.learn("Use pnpm")
    move_to(team, "far")
    rows = held_in("far", team)
    team.workspace.moves.all().delete()
    team.workspace.region = "default"
    team.workspace.save()

    # The second attempt has a higher epoch than the gates.
    for _ in range(2):
        assert "different backups" in run_until(start(team)).cause
    assert held_in("far", team) == rows


def test_whoever_still_believes_in_the_old_region_cannot_write_there_and_soon_reads_the_new(
    team, far, monkeypatch
):
    team.member.learn("Use pnpm")
    monkeypatch.setattr(gate, "BELIEVED_SECONDS", 600)
    stale = team.member.actor
    move_to(team, "far")

    with scope.enter(stale):
        with pytest.raises(gate.Closed), scope.writing():
            pass
        soon = time.monotonic() + gate.BELIEVED_SECONDS
        monkeypatch.setattr(gate.time, "monotonic", lambda: soon)
        assert Memory.objects.count() == 1


def test_the_source_is_kept_until_no_reader_believes_in_it(team, far, monkeypatch):
    monkeypatch.undo()
    assert timedelta(seconds=gate.BELIEVED_SECONDS) < stages.SOURCE_KEPT
    monkeypatch.setattr(stages, "SOURCE_KEPT", timedelta(hours=1))
    team.member.learn("Use pnpm")
    move = start(team)

    assert runner.take_turn(move.pk, 600) is None
    assert held_in("region", team) == held_in("far", team)
    assert team.member.learn("Deploy from main")
    with later(1):
        runner.take_turn(move.pk, 600)
    assert not held_in("region", team)


def test_a_deserted_move_is_rolled_back_so_that_writes_go_on(team, far, django_capture_on_commit_callbacks):
    move = run_until(start(team), Stage.CHECKING)
    tasks.resume("default")
    assert fresh(move).stage == Stage.CHECKING

    with later(1), django_capture_on_commit_callbacks(execute=True):
        tasks.resume("default")

    assert "No worker with the databases of both regions" in fresh(move).cause
    assert team.member.learn("Use pnpm")


def test_the_operator_moves_with_a_command(team, far):
    def run(*arguments):
        call_command("move", *arguments, stdout=(output := io.StringIO()))
        return output.getvalue()

    team.member.learn("Use pnpm")
    start(team)
    assert "cancelled" in run("--workspace", "acme", "--cancel")
    assert "Moved acme from Default to Far away" in run("--workspace", "acme", "--region", "far")
    assert not held_in("region", team)
    for slug, region, told in [
        ("acme", "far", "already"),
        ("acme", "x", "default, far"),
        ("x", "far", "no workspace"),
    ]:
        with pytest.raises(CommandError, match=told):
            run("--workspace", slug, "--region", region)

"""GitHub sends no webhook twice, so one that arrives during a move must be kept."""

import pytest
from django.db import connections

from memories.drift import actions as drift
from tests.drift.listings import FILES, Lister, learn
from tests.drift.test_webhook import CART, Forge, moving
from tests.regions.relocation.moving import fresh, run_until, start
from tests.teamwork import test_outcomes
from workspaces.errors import Throttled
from workspaces.regions.relocation import tasks, webhooks
from workspaces.regions.relocation.actions import cancel_move
from workspaces.regions.relocation.gates.models import HeldWebhook
from workspaces.regions.relocation.models import Stage


@pytest.fixture
def forge(team, no_encoder, far):
    shop = Lister(team.member, FILES)
    shop.sync()
    forge = Forge(team, shop.commit)
    forge.memory = learn(team.member, CART)
    return forge


@pytest.fixture
def applied(monkeypatch):
    """The commit of each push, as it is applied."""
    commits, receive = [], drift.receive_push

    def noting(repository, payload):
        synced = receive(repository, payload)
        commits.append(payload["after"])
        return synced

    monkeypatch.setattr(drift, "receive_push", noting)
    return commits


def push(forge, change, status=202):
    assert forge.github(forge.push(change)).status_code == status
    return forge.head


def work(team):
    team.workspace.refresh_from_db()
    tasks.deliver_webhooks(str(team.workspace.pk))


def held():
    return [HeldWebhook._base_manager.using(alias).count() for alias in ("region", "far")]


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_pushes_of_every_stage_are_applied_once_and_in_order(team, forge, applied, is_cancelled):
    move, sent = run_until(start(team), Stage.COPYING), [push(forge, moving(CART, "a/cart.py"))]
    for stage, old, new in [(Stage.CHECKING, "a", "b"), (Stage.INDEXING, "b", "c")]:
        run_until(move, stage)
        sent.append(push(forge, moving(f"{old}/cart.py", f"{new}/cart.py")))
        work(team)
    assert applied == []
    if is_cancelled:
        cancel_move(actor=team.owner.actor)
    run_until(move, Stage.UNDOING if is_cancelled else Stage.ERASING)
    # The gate is open, but it must not overtake the others.
    sent.append(push(forge, moving("c/cart.py", "d/cart.py")))

    work(team)
    assert applied == sent
    assert "d/cart.py" in str(team.member.read(forge.memory))

    assert run_until(move).stage == (Stage.UNDONE if is_cancelled else Stage.DONE)
    work(team)
    assert (applied, held()) == (sent, [0, 0])
    push(forge, {"added": ["e.py"]}, status=200)


def test_one_that_reaches_the_old_region_at_the_moment_of_the_switch_follows(team, forge, monkeypatch):
    move, carry = run_until(start(team), Stage.INDEXING), webhooks.carry
    with monkeypatch.context() as patch:
        patch.setattr(webhooks, "carry", lambda *sides: [carry(*sides), push(forge, {"removed": [CART]})])
        run_until(move, Stage.OPENING)
    assert held() == [1, 0]

    run_until(move)
    work(team)

    assert (team.member.warnings(forge.memory), held()[0]) == (["path_deleted"], 0)


def test_the_sweep_makes_up_for_a_worker_that_was_killed_and_a_bad_one_stops_no_other(
    team, forge, monkeypatch
):
    move = run_until(start(team), Stage.COPYING)
    push(forge, {"added": ["new.py"]})
    assert forge.github({"ref": 5}).status_code == 202
    push(forge, {"removed": [CART]})
    run_until(move)
    with monkeypatch.context() as patch:
        patch.setattr(drift, "note_delivery", lambda repository: exit())
        with pytest.raises(SystemExit):
            work(team)

    monkeypatch.setattr(webhooks, "nudge", lambda workspace_id, region: tasks.deliver_webhooks(workspace_id))
    for _ in range(2):
        tasks.resume("far")

    assert (team.member.warnings(forge.memory), held()) == (["path_deleted"], [0, 0])


def test_only_what_is_signed_is_kept_and_only_in_the_region(team, forge):
    run_until(start(team), Stage.COPYING)
    assert forge.github({"zen": "Keep it simple."}, "ping").status_code == 200
    push(forge, {"removed": [CART]})
    forge.secret = "guessed"
    push(forge, {"removed": [CART]}, status=403)

    assert held() == [1, 0]
    assert "gates_heldwebhook" not in connections["default"].introspection.table_names()


def test_one_that_finds_the_workspace_busy_is_kept_too(team, forge, monkeypatch):
    def busy(*arguments):
        raise Throttled("Busy.", wait=1)

    with monkeypatch.context() as patch:
        patch.setattr(drift, "receive_push", busy)
        push(forge, {"removed": [CART]})
    work(team)

    assert team.member.warnings(forge.memory) == ["path_deleted"]


def test_a_merge_during_a_move_gives_its_run_the_outcome(team, no_encoder, far):
    forge, agent = test_outcomes.Forge(team), test_outcomes.worked(team.member)
    move = run_until(start(team), Stage.COPYING)
    assert forge.send(*forge.merge_request(5, "merge")).status_code == 202

    assert run_until(fresh(move)).stage == Stage.DONE
    work(team)

    assert agent.run.outcome == "pass"

"""Starting a move, and rolling it back."""

from contextlib import suppress
from functools import partial

from celery import signature
from django.db import InterfaceError, OperationalError, transaction

from workspaces.actions import seats
from workspaces.actions.audit import record
from workspaces.errors import Conflict, Invalid, Unavailable
from workspaces.models import Role
from workspaces.regions.relocation import stages
from workspaces.regions.relocation.models import Move, Stage
from workspaces.tenancy import background, regions
from workspaces.tenancy.actors import Actor

AWAY = (Unavailable, OperationalError, InterfaceError)


@transaction.atomic
def start_move(region: str, *, actor: Actor) -> Move:
    actor.require(Role.OWNER)
    target = regions.chosen(region)
    workspace = seats.lock(actor.workspace)
    latest = workspace.moves.first()
    if workspace.erase_after:
        raise Conflict("A deleted workspace cannot be moved. Restore it first.")
    if latest and not latest.has_ended:
        raise Conflict(f"The move {latest} has not ended yet.")
    if workspace.region == target.name:
        raise Invalid(f"The workspace is in {target} already.", field="region")
    move = workspace.moves.create(
        number=latest.number + 1 if latest else 1,
        source=workspace.region,
        target=target.name,
        starter_name=actor.name,
    )
    record("move.started", move, actor=actor)
    nudge(move)
    return move


def cancel_move(*, actor: Actor) -> None:
    actor.require(Role.OWNER)
    if not cancel_if_any(actor=actor):
        raise Conflict("No move can be cancelled: none is under way, or it has switched regions already.")


@transaction.atomic
def cancel_if_any(*, actor: Actor) -> bool:
    move = actor.workspace.moves.under_way().select_for_update().first()
    return move is not None and roll_back(move, "It was cancelled.", action="move.cancelled", actor=actor)


@transaction.atomic
def roll_back(move: Move, cause: str, *, action: str = "move.failed", actor: Actor) -> bool:
    """Only before the switch, and only from the stage at which the caller saw it."""
    # One that was still waiting has touched neither region.
    stage = Stage.UNDONE if move.stage == Stage.WAITING else Stage.REOPENING
    if not (move.is_before_switch and move.advance(stage=stage, cause=cause)):
        return False
    record(action, move, actor=actor)
    if stage == Stage.REOPENING:
        transaction.on_commit(partial(_reopen_at_once, move))
    return True


def nudge(move: Move) -> None:
    task = signature("workspaces.regions.relocation.tasks.go_on")
    background.after_commit(task, str(move.pk), merged=True, regions=move.needs)


def _reopen_at_once(move: Move) -> None:
    """Writers should not wait for a worker, whose absence may be the very reason."""
    with suppress(*AWAY):
        stages.reopen(move)
    nudge(move)

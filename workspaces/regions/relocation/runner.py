"""Takes a move through its stages, and decides what a failure or a restore means for it."""

import logging
import time
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import connection, transaction

from workspaces.actions import seats
from workspaces.actions.audit import record
from workspaces.errors import Conflict, Unavailable
from workspaces.models import Role, Workspace
from workspaces.regions.relocation import actions, stages
from workspaces.regions.relocation.copy import Differs
from workspaces.regions.relocation.gates.models import Gate
from workspaces.regions.relocation.models import BackupRunning, Move, MoveImpossible, Stage
from workspaces.regions.relocation.sides import Overtaken, Side
from workspaces.tenancy import pooling, regions
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.gate import State

logger = logging.getLogger(__name__)

TURN_SECONDS = 5
# Writes are refused meanwhile, so a move that gets nowhere does not wait for ever.
STUCK_AFTER = timedelta(minutes=10)
OVERTAKEN = "A region knows of a later move. Were the databases restored from different backups?"


@transaction.atomic
def take_back_if_lost(*, actor: Actor) -> bool:
    """Undoes a switch to a region that has since lost its copy."""
    actor.require(Role.OWNER)
    workspace = seats.lock(actor.workspace)
    move = workspace.moves.filter(stage__in=[Stage.OPENING, Stage.ERASING]).select_for_update().first()
    if move is None or stages.has_arrived(move):
        return False
    if not stages.reclaim_source(move):
        raise Conflict(
            f"The workspace is no longer whole in {move.source_region} either. Restore that region or "
            f"{move.target_region} from a backup that holds it."
        )
    Workspace.objects.filter(pk=workspace.pk).update(region=move.source)
    move.advance(
        stage=Stage.REOPENING, cause=f"It was taken back, since {move.target_region} had lost its copy."
    )
    record("move.cancelled", move, actor=actor)
    actions.nudge(move)
    return True


def reopen_abandoned_gates(region: regions.Region) -> None:
    """A backup taken during a move brings back the closed gate, long after that move was rolled back."""
    closed = Gate._base_manager.using(regions.connection(region).alias).filter(state=State.LEAVING)
    for workspace_id, epoch in closed.values_list("workspace_id", "epoch"):
        residents = Workspace.objects.filter(pk=workspace_id, region=region.name)
        # A move takes this lock to start, and one that has come since the gate was read has a higher epoch.
        with transaction.atomic(), suppress(Overtaken):
            workspace = residents.select_for_update(no_key=True, skip_locked=True).first()
            if workspace and not workspace.moves.under_way().exists():
                Side(workspace, region.name, State.OPEN, epoch + 1).set_gate()


def take_turn(move_id: UUID, seconds: float = TURN_SECONDS) -> Move | None:
    """At least one step. Returns the move if more can be done at once, here or by another worker."""
    deadline, is_over = time.monotonic() + seconds, False
    # This only spares a second worker its time. It is the gates that make two at once harmless.
    with pooling.alone(connection, f"move {move_id}", wait=False) as is_ours:
        while is_ours and (move := _due(move_id)):
            if is_over or not can_work_on(move):
                return move
            if not step(move):
                break
            is_over = time.monotonic() >= deadline
    return None


def can_work_on(move: Move) -> bool:
    return all(regions.get(region).database for region in move.needs)


def step(move: Move) -> bool:
    """Returns False if it has to be tried again later."""
    try:
        stages.STEPS[move.stage](move)
    except BackupRunning as error:
        return _hold_up(move, str(error))
    except actions.AWAY as error:
        logger.warning("Move %s waits: %s at the stage %s.", move.pk, type(error).__name__, move.stage)
        names = " or ".join(str(regions.get(name)) for name in move.needs)
        return _hold_up(move, f"The database of {names} does not answer, or is out of room.")
    except (Differs, MoveImpossible) as error:
        return _fail(move, str(error))
    except Overtaken:
        return _fail(move, OVERTAKEN)
    except Exception as error:
        # Its message may quote a row, so only its kind and place are logged.
        bare = (Exception, Exception(type(error)), error.__traceback__)
        logger.error("Move %s failed at the stage %s.", move.pk, move.stage, exc_info=bare)
        return _fail(move, "Teamlore had an internal error. The worker's log says where.")
    return True


def give_up_if_stuck(move: Move) -> None:
    if not move.is_before_switch or move.idle_for < STUCK_AFTER:
        return
    with pooling.alone(connection, f"move {move.pk}", wait=False) as is_deserted:
        # Building a large graph is one long step.
        if is_deserted or move.stage != Stage.INDEXING:
            why = move.obstacle or "No worker with the databases of both regions went on with it."
            _fail(move, f"It got no further for {STUCK_AFTER.seconds // 60} minutes. {why}")


def end_move(workspace: Workspace) -> None:
    """Before a workspace is erased: until its move has ended, some of it may lie in another region."""
    actions.cancel_if_any(actor=Actor.system(workspace))
    for move in workspace.moves.under_way():
        while (left := take_turn(move.pk)) and can_work_on(left):
            pass
    if workspace.moves.under_way().exists():
        raise Unavailable("The workspace's move has to end first.", wait=STUCK_AFTER.seconds)
    workspace.refresh_from_db(fields=["region"])


def _due(move_id: UUID) -> Move | None:
    move = Move.objects.select_related("workspace").filter(pk=move_id).first()
    return move if move and stages.is_due(move) else None


def _fail(move: Move, cause: str) -> bool:
    """After the switch only the operator can take it back, so it is tried again and again."""
    return actions.roll_back(move, cause, actor=Actor.system(move.workspace)) or _hold_up(move, cause)


def _hold_up(move: Move, obstacle: str) -> bool:
    Move.objects.filter(pk=move.pk, stage=move.stage).update(obstacle=obstacle)
    return False

"""Ways out for a workspace whose region was restored to another moment of a move."""

from contextlib import suppress

from django.db import transaction

from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.errors import Clash
from workspaces.gate import State
from workspaces.models import Role, Workspace
from workspaces.regions import catalogue, reach
from workspaces.relocation import actions, stages
from workspaces.relocation.gates.models import Gate
from workspaces.relocation.models import Stage
from workspaces.relocation.sides import Overtaken, Side


@transaction.atomic
def take_back_if_lost(*, actor: Actor) -> bool:
    """Undoes a switch to a region that has since lost its copy."""
    actor.require(Role.OWNER)
    workspace = Workspace.objects.select_for_update(no_key=True).get(pk=actor.workspace.pk)
    move = workspace.moves.filter(stage__in=[Stage.OPENING, Stage.ERASING]).select_for_update().first()
    if move is None or stages.has_arrived(move):
        return False
    if not stages.reclaim_source(move):
        raise Clash(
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


def reopen_deserted(region: catalogue.Region) -> None:
    """A backup taken during a move brings back the closed gate, long after that move was rolled back."""
    closed = Gate._base_manager.using(reach.connection(region).alias).filter(state=State.LEAVING)
    for workspace_id, epoch in closed.values_list("workspace_id", "epoch"):
        residents = Workspace.objects.filter(pk=workspace_id, region=region.name)
        # A move takes this lock to start, and one that has come since the gate was read has a higher epoch.
        with transaction.atomic(), suppress(Overtaken):
            workspace = residents.select_for_update(no_key=True, skip_locked=True).first()
            if workspace and not workspace.moves.under_way().exists():
                Side(workspace, region.name, State.OPEN, epoch + 1).set_gate()

"""Moves go on in short turns. All that is left to do is in the databases, so any turn can be redone."""

from contextlib import suppress
from uuid import UUID

from celery import shared_task
from django.db.models import Q

from workspaces.regions.relocation import actions, copy, runner, stages
from workspaces.regions.relocation.models import Move
from workspaces.tenancy import background, regions


@shared_task
def go_on(move_id: str) -> None:
    background.started(go_on, move_id)
    if move := runner.take_turn(UUID(move_id)):
        actions.nudge(move)


@shared_task
def resume(region: str) -> None:
    for move in Move.objects.under_way().filter(Q(source=region) | Q(target=region)):
        runner.give_up_if_stuck(move)
        if stages.is_due(move):
            actions.nudge(move)
    with suppress(*actions.AWAY):
        runner.reopen_abandoned_gates(regions.get(region))


@shared_task
def forget_tombstones(region: str) -> None:
    with suppress(*actions.AWAY):
        copy.forget_deleted(regions.get(region))

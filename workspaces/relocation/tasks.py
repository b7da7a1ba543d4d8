"""Moves go on in short turns. All that is left to do is in the databases, so any turn can be redone."""

from contextlib import suppress
from uuid import UUID

from celery import shared_task
from django.db.models import Q

from workspaces import background
from workspaces.regions import catalogue
from workspaces.relocation import actions, erasing, mending, stages, working
from workspaces.relocation.models import Move


@shared_task
def go_on(move_id: str) -> None:
    background.started(go_on, move_id)
    if move := working.take_turn(UUID(move_id)):
        actions.nudge(move)


@shared_task
def resume(region: str) -> None:
    for move in Move.objects.under_way().filter(Q(source=region) | Q(target=region)):
        working.give_up_if_stuck(move)
        if stages.is_due(move):
            actions.nudge(move)
    with suppress(*actions.AWAY):
        mending.reopen_deserted(catalogue.get(region))


@shared_task
def forget_tombstones(region: str) -> None:
    with suppress(*actions.AWAY):
        erasing.forget_deleted(catalogue.get(region))

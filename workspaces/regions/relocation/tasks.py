"""Moves go on in short turns. All that is left to do is in the databases, so any turn can be redone."""

from contextlib import suppress
from uuid import UUID

from celery import shared_task
from django.db.models import Q

from workspaces.regions.relocation import actions, copy, runner, stages, webhooks
from workspaces.regions.relocation.gates.models import HeldWebhook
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
        held = HeldWebhook._base_manager.using(regions.connection(regions.get(region)).alias)
        for workspace_id in held.values_list("workspace_id", flat=True).distinct():
            webhooks.nudge(workspace_id, region)


@shared_task
def deliver_webhooks(workspace_id: str) -> None:
    background.in_each(background.workspaces_in().filter(pk=workspace_id), webhooks.deliver)


@shared_task
def forget_tombstones(region: str) -> None:
    with suppress(*actions.AWAY):
        copy.forget_deleted(regions.get(region))

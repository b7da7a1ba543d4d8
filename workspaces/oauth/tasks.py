from celery import shared_task

from workspaces.oauth import actions, clients


@shared_task
def prune() -> None:
    actions.end_lapsed()
    clients.forget_unapproved()

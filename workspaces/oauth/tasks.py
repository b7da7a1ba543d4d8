from celery import shared_task

from workspaces.oauth import grants, registry


@shared_task
def prune() -> None:
    grants.end_lapsed()
    registry.forget_unapproved()

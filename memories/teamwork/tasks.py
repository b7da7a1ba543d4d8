from celery import shared_task

from memories.tasks import in_each
from memories.teamwork import presence, runs, tying
from memories.teamwork.outcomes import settling
from workspaces.models import Workspace


@shared_task
def tidy_up() -> None:
    in_each(
        Workspace.objects.all(),
        presence.forget_expired,
        tying.forget_unanswered,
        runs.forget_expired,
        settling.forget_unclaimed,
    )

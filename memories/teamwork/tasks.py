from celery import shared_task

from memories.teamwork import presence, runs, tying
from memories.teamwork.outcomes import settling
from memories.teamwork.tickets import releasing
from workspaces.sweeps import in_each, workspaces_in


@shared_task
def tidy_up(region: str = "") -> None:
    in_each(
        workspaces_in(region),
        presence.forget_expired,
        tying.forget_unanswered,
        releasing.release_abandoned,
        runs.forget_expired,
        settling.forget_unclaimed,
    )

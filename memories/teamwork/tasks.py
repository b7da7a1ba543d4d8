from celery import shared_task

from memories.teamwork import presence
from memories.teamwork.outcomes import actions as outcomes_actions
from memories.teamwork.runs import actions as runs_actions
from memories.teamwork.runs import attribution
from memories.teamwork.tickets import actions as tickets_actions
from workspaces.tenancy.background import in_each, workspaces_in


@shared_task
def tidy_up(region: str = "") -> None:
    in_each(
        workspaces_in(region),
        presence.forget_expired,
        attribution.forget_unanswered,
        tickets_actions.release_abandoned,
        runs_actions.forget_expired,
        outcomes_actions.forget_unclaimed,
    )

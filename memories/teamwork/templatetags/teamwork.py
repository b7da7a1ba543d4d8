from django import template

from memories import agent_text
from memories.teamwork.models import Run
from workspaces.auth import clients

register = template.Library()

register.filter("lately", agent_text.lately)
register.filter("client_label", clients.label_of)


@register.filter
def length_of(run: Run) -> str:
    hours, minutes = divmod(int((run.seen_at - run.started_at).total_seconds() // 60), 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min" if minutes else "under a minute"

"""What a workspace keeps about its agents' work, and who is measured."""

from typing import Any

from django.db import transaction

from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.models import Role, Workspace

LONGEST_RETENTION = 730
# The audit trail's words for turning each on and off.
SWITCHES = {
    "keeps_queries": ("queries.kept", "queries.forgotten"),
    "keeps_prompts": ("prompts.kept", "prompts.forgotten"),
    "measures_members": ("member_figures.shown", "member_figures.hidden"),
}


@transaction.atomic
def set_privacy(*, actor: Actor, **changes: Any) -> None:
    """Takes any of `SWITCHES` and `retention_days`, and leaves the others as they are."""
    actor.require(Role.ADMIN)
    workspace, fields = actor.workspace, [*SWITCHES, "retention_days"]
    workspace.refresh_from_db(fields=fields, from_queryset=Workspace.objects.select_for_update(no_key=True))
    keeps_queries, keeps_prompts, measures_members, retention_days = (
        changes.get(field, getattr(workspace, field)) for field in fields
    )
    if not 1 <= retention_days <= LONGEST_RETENTION:
        raise Invalid(f"Choose from 1 to {LONGEST_RETENTION} days.", field="retention_days")
    wanted = (keeps_queries, keeps_queries and keeps_prompts, measures_members)
    for (field, (turned_on, turned_off)), is_on in zip(SWITCHES.items(), wanted, strict=True):
        if getattr(workspace, field) != is_on:
            setattr(workspace, field, is_on)
            record(turned_on if is_on else turned_off, workspace, actor=actor)
    if workspace.retention_days != retention_days:
        record("retention.changed", f"from {workspace.retention_days} to {retention_days} days", actor=actor)
        workspace.retention_days = retention_days
    workspace.save(update_fields=fields)

from collections.abc import Iterable
from uuid import UUID

from workspaces import revocations
from workspaces.models import AuditEntry, User
from workspaces.tenancy.actors import Actor

# A command on the server does not know which operator runs it.
THE_OPERATOR = "The operator"


def record(action: str, subject: object, *, actor: Actor) -> None:
    record_each(action, [subject], actor=actor)


def record_each(action: str, subjects: Iterable[object], *, actor: Actor) -> None:
    made = AuditEntry.objects.bulk_create(
        AuditEntry(
            workspace=actor.workspace,
            action=action,
            subject=str(subject),
            actor_id=actor.id,
            actor_name=actor.user.email if actor.user else actor.name,
            key_name=actor.key.name if actor.key else "",
        )
        for subject in subjects
    )
    if made:
        revocations.note_audit(action, actor.workspace.pk)


def operator_label(operator: User) -> str:
    return f"{operator.email} (operator)"


def record_about_person(action: str, user: User, *, operator: User | None) -> None:
    """Each of the person's workspaces gets the entry, so that the operator cannot act unseen."""
    entry = {
        "action": action,
        "subject": user.email,
        "actor_id": operator.pk if operator else None,
        "actor_name": operator_label(operator) if operator else THE_OPERATOR,
    }
    workspaces: list[UUID | None] = [*user.memberships.values_list("workspace", flat=True)]
    AuditEntry.objects.bulk_create(
        AuditEntry(workspace_id=workspace, **entry) for workspace in workspaces or [None]
    )
    for workspace in workspaces:
        revocations.note_audit(action, workspace)

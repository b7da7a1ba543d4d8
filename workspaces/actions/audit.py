from workspaces.actors import Actor
from workspaces.models import AuditEntry


def record(action: str, subject: object, *, actor: Actor) -> None:
    AuditEntry.objects.create(
        workspace=actor.workspace,
        action=action,
        subject=str(subject),
        actor_id=actor.user_id,
        actor_name=actor.name,
        key_name=actor.key.name if actor.key else "",
    )

"""The token that an identity provider sends, and the role that its people start with."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from workspaces.actions.audit import record
from workspaces.crypto import digest, new_token
from workspaces.models import Role, Workspace
from workspaces.scim.models import Connection
from workspaces.tenancy.actors import Actor

TOKEN_PREFIX = "lore_scim_"


def connection_of(workspace: Workspace) -> Connection:
    """Unsaved, with the defaults, until an admin has set something."""
    return Connection.objects.filter(workspace=workspace).first() or Connection(workspace=workspace)


def issuer_of_token(workspace: Workspace) -> UUID | None:
    """The person who made the token that works now."""
    if not connection_of(workspace).digest:
        return None
    issues = workspace.audit.filter(action__in=["scim.token_made", "scim.token_rotated"])
    return issues.values_list("actor_id", flat=True).first()


@transaction.atomic
def issue_token(*, actor: Actor) -> str:
    """Returns the secret, which is not stored. An earlier token stops working."""
    actor.require(Role.ADMIN)
    connection = _lock(actor.workspace)
    action = "scim.token_rotated" if connection.digest else "scim.token_made"
    secret = new_token(TOKEN_PREFIX)
    connection.digest, connection.ending = digest(secret), secret[-4:]
    connection.issuer_role = actor.role
    connection.issued_at, connection.last_used_at = timezone.now(), None
    connection.save()
    record(action, connection, actor=actor)
    return secret


@transaction.atomic
def revoke_token(*, actor: Actor) -> None:
    """People and groups stay as they are, and a later token carries on from there."""
    actor.require(Role.ADMIN)
    connection = _lock(actor.workspace)
    if connection.digest:
        connection.digest = ""
        connection.save(update_fields=["digest"])
        record("scim.token_revoked", connection, actor=actor)


def follow_issuer(workspace: Workspace) -> None:
    """Whoever made the token may have kept a copy, so it can do no more than they now can."""
    issuer = workspace.memberships.filter(user=issuer_of_token(workspace)).first()
    if issuer and issuer.role == Role.ADMIN:
        Connection.objects.filter(workspace=workspace).update(issuer_role=Role.ADMIN)
    elif issuer and issuer.role != Role.OWNER:
        revoke_token(actor=Actor.system(workspace))


@transaction.atomic
def set_starting_role(role: Role, *, actor: Actor) -> None:
    actor.require(Role.ADMIN)
    connection = _lock(actor.workspace)
    if connection.role != role:
        connection.role = role
        connection.save(update_fields=["role"])
        record("scim.role_changed", role, actor=actor)


def _lock(workspace: Workspace) -> Connection:
    return Connection.objects.select_for_update().get_or_create(workspace=workspace)[0]

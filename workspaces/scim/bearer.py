"""From a request's SCIM token to an actor."""

from django.http import HttpRequest
from django.utils import timezone

from workspaces.actors import Actor
from workspaces.bearer import LAST_USE_PRECISION, digest_in, require_open
from workspaces.errors import Unauthenticated
from workspaces.models import Role
from workspaces.scim.models import Connection

ADVICE = "An admin makes one under Settings, Provisioning."


def authenticate(request: HttpRequest) -> Actor:
    if not (digest := digest_in(request)):
        raise Unauthenticated(f"Send a SCIM token as 'Authorization: Bearer TOKEN'. {ADVICE}")
    holders = Connection.objects.filter(digest=digest)
    connection = holders.select_related("workspace").first()
    if connection is None:
        raise Unauthenticated(f"This SCIM token is not known, or was replaced or revoked. {ADVICE}")
    if connection.workspace.erase_after:
        raise Unauthenticated("This token's workspace has been deleted. An owner can still restore it.")
    require_open(connection.workspace)
    if not connection.last_used_at or timezone.now() - connection.last_used_at > LAST_USE_PRECISION:
        holders.update(last_used_at=timezone.now())
    return Actor(connection.workspace, Role(connection.issuer_role), label="SCIM")

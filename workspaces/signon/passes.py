"""What a session remembers of having gone through a workspace's provider."""

import time
from dataclasses import asdict, dataclass
from datetime import timedelta
from uuid import UUID

from django.http import HttpRequest

from workspaces.models import Membership, Role, User
from workspaces.signon.models import Connection
from workspaces.signon.names import domain_of

# The provider is asked again after this long, so that switching someone off there takes effect.
LIFETIME = timedelta(hours=24)
PASS = "signon_pass"
BYPASSES = "signon_bypasses"


@dataclass(frozen=True)
class Pass:
    workspace_id: str
    connection_id: str
    # The provider's word is all that this session rests on, so it opens that workspace and nothing else.
    is_confined: bool
    opens_owners: bool
    until: float

    @classmethod
    def through(cls, connection: Connection, *, is_confined: bool) -> "Pass":
        ids = str(connection.workspace_id), str(connection.pk)
        return cls(*ids, is_confined, connection.opens_owners, time.time() + LIFETIME.total_seconds())

    def is_for(self, membership: Membership) -> bool:
        return self.workspace_id == str(membership.workspace_id)

    def still_holds(self, user: User) -> bool:
        if time.time() >= self.until or (self.is_confined and user.is_operator):
            return False
        memberships = user.memberships.filter(
            workspace__connection=UUID(self.connection_id),
            workspace__email_domains__name=domain_of(user.email),
            workspace__email_domains__proved_at__isnull=False,
        )
        if self.is_confined and not self.opens_owners:
            memberships = memberships.exclude(role=Role.OWNER)
        return memberships.exists()


def pass_of(request: HttpRequest) -> Pass | None:
    return Pass(**request.session[PASS]) if PASS in request.session else None


def keep(request: HttpRequest, held: Pass | None) -> None:
    if held:
        request.session[PASS] = asdict(held)
    else:
        request.session.pop(PASS, None)


def confinement(request: HttpRequest) -> str | None:
    """The id of the only workspace that this session opens, if it opens only one."""
    held = pass_of(request)
    return held.workspace_id if held and held.is_confined else None


def signed_on(request: HttpRequest, membership: Membership) -> bool:
    held = pass_of(request)
    return held is not None and held.is_for(membership)


def note_bypass(request: HttpRequest, workspace_id: object) -> None:
    until = time.time() + LIFETIME.total_seconds()
    request.session[BYPASSES] = request.session.get(BYPASSES, {}) | {str(workspace_id): until}


def has_bypassed(request: HttpRequest, membership: Membership) -> bool:
    return request.session.get(BYPASSES, {}).get(str(membership.workspace_id), 0) > time.time()

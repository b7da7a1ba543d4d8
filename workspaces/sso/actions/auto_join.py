"""People with a verified address in a proved domain join its workspace by themselves."""

from contextlib import suppress
from functools import reduce
from operator import or_

from django.db import transaction
from django.db.models import F, Q

from workspaces.actions import members, people, seats
from workspaces.erasure.models import is_blocked
from workspaces.errors import Conflict
from workspaces.models import Membership, Role, User, Workspace
from workspaces.sso.domain_names import spellings
from workspaces.sso.models import EmailDomain
from workspaces.tenancy.actors import Actor

REMOVED, LEFT = "member.removed", "member.left"


def last_parting(workspace: Workspace, email: str) -> str | None:
    """How someone who is not a member last stopped being one, if they ever were."""
    partings = workspace.audit.filter(action__in=[REMOVED, LEFT], subject=email)
    last = partings.order_by("created_at").values_list("action", flat=True).last()
    return last or (REMOVED if is_blocked(workspace, email) else None)


def inviting_domain(email: str) -> EmailDomain | None:
    domains = EmailDomain.objects.covering(email).exclude(auto_join_role="")
    return domains.filter(workspace__erase_after=None).select_related("workspace").first()


def auto_join(user: User) -> Membership | None:
    """Someone who finds no seat is tried again at their next sign-in."""
    with suppress(Conflict):
        return _join(user)
    return None


def auto_join_all(domain: EmailDomain) -> int:
    """For those who had an account already. It stops when the seats run out, so admins hear of one."""
    in_domain = reduce(or_, (Q(email__endswith=f"@{name}") for name in spellings(domain.name)))
    verified = User.objects.filter(in_domain, emailaddress__email=F("email"), emailaddress__verified=True)
    joined = 0
    with suppress(Conflict):
        for user in verified.exclude(memberships__workspace=domain.workspace).order_by("created_at"):
            joined += _join(user) is not None
    return joined


@seats.telling_admins()
@transaction.atomic
def _join(user: User) -> Membership | None:
    domain = inviting_domain(user.email)
    if domain is None or not user.is_active or not people.is_verified(user):
        return None
    if user.memberships.filter(workspace=domain.workspace).exists():
        return None
    workspace = seats.lock(domain.workspace)
    # An invitation has a role of its own, and its link must go on working.
    is_invited = seats.open_invitations(workspace).filter(email=user.email).exists()
    if is_invited or last_parting(workspace, user.email):
        return None
    actor = Actor.system(workspace, f"Auto-join for {domain.name}")
    return members.add_member(user, Role(domain.auto_join_role), actor=actor)

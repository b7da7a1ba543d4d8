"""Who is in a workspace, and in which role."""

from django.db import transaction
from django.utils import timezone

from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.errors import Clash
from workspaces.models import Membership, Role, User, Workspace


def require_power_over(role: str, *, actor: Actor) -> None:
    actor.require(Role.OWNER if role == Role.OWNER else Role.ADMIN)


@transaction.atomic
def add_member(user: User, role: Role, *, actor: Actor) -> Membership:
    """The one way into a workspace. Someone who is in it already keeps their role."""
    require_power_over(role, actor=actor)
    membership, is_new = actor.workspace.memberships.get_or_create(user=user, defaults={"role": role})
    if is_new:
        record("member.added", f"{user.email} as {role}", actor=actor)
    return membership


@transaction.atomic
def change_role(membership: Membership, role: Role, *, actor: Actor) -> None:
    require_power_over(membership.role, actor=actor)
    require_power_over(role, actor=actor)
    if role == membership.role:
        return
    _keep_an_owner(membership)
    membership.role = role
    membership.save(update_fields=["role"])
    record("member.role_changed", f"{membership.user.email} to {role}", actor=actor)


@transaction.atomic
def remove_member(membership: Membership, *, actor: Actor) -> None:
    require_power_over(membership.role, actor=actor)
    _keep_an_owner(membership)
    # Revoked as well as orphaned, so that they stay dead if the person comes back.
    actor.workspace.keys.filter(user=membership.user, revoked_at=None).update(revoked_at=timezone.now())
    membership.delete()
    record("member.removed", membership.user.email, actor=actor)


def _keep_an_owner(leaving: Membership) -> None:
    # The lock stops two owners from stepping down at the same moment.
    workspace = Workspace.objects.select_for_update().get(pk=leaving.workspace_id)
    if list(workspace.memberships.filter(role=Role.OWNER)) == [leaving]:
        raise Clash("A workspace needs an owner. Make someone else an owner first.")

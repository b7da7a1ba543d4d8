"""Who is in a workspace, and in which role."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from workspaces import revocations
from workspaces.actions import seats
from workspaces.actions.audit import record
from workspaces.actions.people import end_sign_ins
from workspaces.errors import Conflict, Invalid
from workspaces.models import Invitation, Membership, Role, User, Workspace
from workspaces.revocations import Kind
from workspaces.scim import tokens
from workspaces.seen import require, token
from workspaces.tenancy.actors import Actor


def require_power_over(role: str, *, actor: Actor) -> None:
    actor.require(Role.OWNER if role == Role.OWNER else Role.ADMIN)


@seats.telling_admins()
@transaction.atomic
def add_member(user: User, role: Role, *, actor: Actor, keeps_link: bool = False) -> Membership:
    """The one way into a workspace. Someone who is in it already keeps their role."""
    require_power_over(role, actor=actor)
    workspace = actor.workspace
    if seats.lock(workspace).erase_after:
        raise Conflict(f"{workspace} has been deleted.")
    if membership := workspace.memberships.filter(user=user).first():
        return membership
    _close_erasure(user, workspace)
    seats.require_seat(workspace, user.email)
    if not keeps_link:
        workspace.invitations.filter(email=user.email).delete()
    record("member.added", f"{user.email} as {role}", actor=actor)
    return workspace.memberships.create(user=user, role=role, own_role=role)


@transaction.atomic
def change_role(membership: Membership, role: Role, *, actor: Actor, seen: str = "") -> None:
    _lock(membership)
    require_power_over(membership.role, actor=actor)
    require_power_over(role, actor=actor)
    if role == membership.own_role:
        return
    earlier = membership.own_role
    require(seen, token(earlier), f"{membership.user} was made {earlier} while you were looking.")
    _keep_an_owner(membership)
    _end_link(membership)
    membership.own_role = role
    membership.save(update_fields=["own_role"])
    settle_roles(Membership.objects.filter(pk=membership.pk))
    membership.refresh_from_db(fields=["role"])
    tokens.follow_issuer(membership.workspace)
    revocations.record(Kind.ROLE, membership.workspace_id, person=membership.user_id, role=role)
    record("member.role_changed", f"{membership.user.email} from {earlier} to {role}", actor=actor)


def settle_roles(memberships: QuerySet[Membership]) -> None:
    """Gives each the highest of their own role and their groups'. A provider changes thousands at once."""
    settling = Membership.objects.filter(pk__in=memberships.values("pk"))
    settling.update(role=F("own_role"))
    for role in Role:
        below = [lower for lower in Role if lower.rank < role.rank]
        settling.filter(role__in=below, groups__role=role).update(role=role)
    for inviter in settling.filter(user__in=Invitation.objects.values("inviter_id")):
        _revoke_invitations_beyond(inviter, Role(inviter.role))


@transaction.atomic
def transfer_ownership(membership: Membership, *, actor: Actor) -> None:
    """The other becomes an owner, and the actor an admin."""
    actor.require(Role.OWNER)
    if membership.user == actor.user:
        raise Invalid("Choose someone other than yourself.")
    change_role(membership, Role.OWNER, actor=actor)
    change_role(actor.workspace.memberships.get(user=actor.user), Role.ADMIN, actor=actor)
    record("workspace.transferred", membership.user.email, actor=actor)


@dataclass(frozen=True)
class Removal:
    """What would end with a membership, besides its keys."""

    role: str
    invitations: int
    has_scim_token: bool

    @property
    def seen(self) -> str:
        return token(self.role, self.invitations, self.has_scim_token)


def removals(workspace: Workspace, memberships: Iterable[Membership]) -> dict[UUID, Removal]:
    invited = Counter(seats.open_invitations(workspace).values_list("inviter_id", flat=True))
    issuer = tokens.issuer_of_token(workspace)
    return {one.pk: Removal(one.role, invited[one.user_id], one.user_id == issuer) for one in memberships}


@transaction.atomic
def remove_member(membership: Membership, *, actor: Actor, seen: str = "") -> None:
    """Anyone may leave. Their memories stay, in their name; their keys, groups and domains go."""
    _lock(membership)
    is_leaving = membership.user == actor.user
    if not is_leaving:
        require_power_over(membership.role, actor=actor)
        end_sign_ins(membership.user)
    _keep_an_owner(membership)
    removal = removals(actor.workspace, [membership])[membership.pk]
    require(seen, removal.seen, f"what goes with {membership.user} has changed. Look again.")
    # They may have kept a copy. A provider that removes them must not cut off its own next request.
    if removal.has_scim_token and actor.user:
        tokens.revoke_token(actor=Actor.system(actor.workspace))
    # Revoked as well as orphaned, so that they stay dead if the person comes back.
    actor.workspace.keys.filter(user=membership.user, revoked_at=None).update(revoked_at=timezone.now())
    _revoke_invitations_beyond(membership, Role.VIEWER)
    record("member.left" if is_leaving else "member.removed", membership.user.email, actor=actor)
    _end_link(membership)
    revocations.record(Kind.MEMBER, membership.workspace_id, person=membership.user_id)
    membership.delete()


def _end_link(membership: Membership) -> None:
    """The link of someone whom a provider let in must not undo what has been decided since."""
    membership.workspace.invitations.filter(email=membership.user.email).delete()


def _close_erasure(user: User, workspace: Workspace) -> None:
    """An erasure that was still open would also take what they write from now on."""
    erasures = workspace.erasures.filter(person_id=user.pk)
    if erasures.filter(first_done_at=None).exists():
        raise Conflict("This person's earlier data is still being erased here. Try again in a few minutes.")
    erasures.delete()


def _revoke_invitations_beyond(membership: Membership, role: Role) -> None:
    """Those that they could no longer make: a link to another address of theirs would be a way back."""
    theirs = membership.workspace.invitations.filter(inviter_id=membership.user_id)
    for invitation in theirs:
        if role.rank < max(Role.ADMIN.rank, Role(invitation.role).rank):
            record("invitation.revoked", invitation, actor=Actor.system(membership.workspace))
            invitation.delete()


def _lock(membership: Membership) -> None:
    # Two owners must not be able to step down at the same moment.
    seats.lock(membership.workspace)
    try:
        membership.refresh_from_db()
    except Membership.DoesNotExist:
        raise Conflict("That person has just left the workspace.") from None


def _keep_an_owner(leaving: Membership) -> None:
    if list(leaving.workspace.memberships.filter(role=Role.OWNER)) == [leaving]:
        raise Conflict("A workspace needs an owner. Make someone else an owner first.")

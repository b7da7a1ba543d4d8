"""What an identity provider does to a workspace's people and groups."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from allauth.account.models import EmailAddress
from django.db import transaction
from django.db.models import QuerySet, Value
from django.db.models.functions import StrIndex, Substr
from django.utils import timezone

from workspaces.actions import groups, invitations, members, people, seats
from workspaces.actions.audit import record
from workspaces.errors import Invalid
from workspaces.models import Membership, Role, User, Workspace
from workspaces.scim.models import Obstacle, ScimGroup, ScimUser
from workspaces.scim.tokens import connection_of
from workspaces.sso.actions.auto_join import REMOVED, last_parting
from workspaces.sso.actions.sign_in import account_of, hold_if_doubtful
from workspaces.sso.domain_names import spellings
from workspaces.sso.models import proves
from workspaces.tenancy.actors import Actor

# One request lets in this many, so that it ends in seconds.
BATCH = 200


def _may_change(workspace: Workspace, user: User) -> bool:
    """Accounts are shared, so a provider changes only one that has its address and opens nothing else."""
    is_elsewhere = user.is_operator or user.memberships.exclude(workspace=workspace).exists()
    return not is_elsewhere and proves(workspace, user.email)


def follow_name(user: User, name: str, *, actor: Actor) -> None:
    if name and name != user.name and _may_change(actor.workspace, user):
        user.name = name
        user.save(update_fields=["name"])
        record("person.renamed", f"{user.email} to {name}", actor=actor)


def readdress(user: User, email: str, *, actor: Actor) -> None:
    record("person.readdressed", f"{user.email} to {email}", actor=actor)
    was_verified = people.is_verified(user)
    # The old mailbox may go to someone else, and must then neither sign in nor reset the password.
    EmailAddress.objects.filter(user=user).delete()
    user.email = email
    user.save(update_fields=["email"])
    if was_verified:
        people.mark_verified(user)


def let_in(person: ScimUser, *, actor: Actor) -> None:
    """Makes them a member under their present address, or notes what stands in the way."""
    person.obstacle = _obstacle_for(person)
    if not person.obstacle:
        earlier_role = _leave_old_address(person, actor)
        person.user = account_of(person.email) or people.ensure_person(person.email, name=person.name)
        if not _membership_of(person):
            # Anyone can make an account with a colleague's address and wait for it to be let in.
            hold_if_doubtful(_add(person.user, earlier_role, actor))
        follow_name(person.user, person.name, actor=actor)
        # A provider may give someone who returns a new record, and leave the old one deactivated.
        _others(person).filter(user=person.user).update(user=None)
    person.save(update_fields=["user", "obstacle"])


def shut_out(person: ScimUser, *, actor: Actor) -> None:
    """Ends the membership that they were given, and any that their address has come by otherwise."""
    if membership := _membership_of(person):
        members.remove_member(membership, actor=actor)
    if proves(actor.workspace, person.email) and not _is_duplicate(person):
        for membership in _memberships_at_address(person):
            members.remove_member(membership, actor=actor)
        for invitation in actor.workspace.invitations.filter(email=person.email):
            invitations.revoke_invitation(invitation, actor=actor)
    _block_address(person, actor)


def _add(user: User, earlier_role: str | None, actor: Actor) -> Membership:
    invitation = seats.open_invitations(actor.workspace).filter(email=user.email).first()
    # An admin can make a token, and must not come by an owner's seat with it. The link still gives that.
    if invitation and actor.is_at_least(Role(invitation.role)):
        return invitations.admit_as_invited(invitation, user)
    role = Role(earlier_role or connection_of(actor.workspace).role)
    return members.add_member(user, role, actor=actor, keeps_link=bool(invitation))


def _obstacle_for(person: ScimUser) -> str:
    if not person.email:
        return Obstacle.NO_ADDRESS
    if not proves(person.workspace, person.email):
        return Obstacle.UNPROVED
    if _is_duplicate(person):
        return Obstacle.DUPLICATE
    # An admin can make a token, and whoever sets an account's address can reset its password.
    membership = _membership_of(person) if _has_new_address(person) else None
    return Obstacle.OWNER if membership and membership.role == Role.OWNER else ""


def _leave_old_address(person: ScimUser, actor: Actor) -> str | None:
    """The account follows a changed address if it may. Else it loses its seat, and this returns its role."""
    if person.user is None or not _has_new_address(person):
        return None
    is_taken = account_of(person.email) or EmailAddress.objects.filter(email=person.email).exists()
    if not is_taken and _may_change(actor.workspace, person.user):
        readdress(person.user, person.email, actor=actor)
    elif membership := _membership_of(person):
        members.remove_member(membership, actor=actor)
        return membership.own_role
    return None


def _block_address(person: ScimUser, actor: Actor) -> None:
    """Sign-on and auto-join turn away those whom the audit trail shows as removed, even if never in."""
    if not person.email or _memberships_at_address(person).exists():
        return
    if last_parting(actor.workspace, person.email) != REMOVED:
        record(REMOVED, person.email, actor=actor)


def _has_new_address(person: ScimUser) -> bool:
    return person.user is not None and person.user != account_of(person.email)


def _is_duplicate(person: ScimUser) -> bool:
    account = account_of(person.email)
    return account is not None and _others(person).filter(is_active=True, user=account).exists()


def _others(person: ScimUser) -> QuerySet[ScimUser]:
    return person.workspace.scim_users.exclude(pk=person.pk)


def _membership_of(person: ScimUser) -> Membership | None:
    return person.workspace.memberships.filter(user=person.user).first() if person.user else None


def _memberships_at_address(person: ScimUser) -> QuerySet[Membership]:
    return person.workspace.memberships.filter(user__email=person.email)


# The provider's groups. The caller holds `seats.lock`.


class NameTaken(Invalid):
    def __init__(self, name: str) -> None:
        super().__init__(f"Teamlore has a group “{name}” that was made by hand. Rename or delete it there.")


def save_group(listed: ScimGroup, name: str, member_ids: Collection[UUID], *, actor: Actor) -> None:
    """Ids that are no user's here, such as nested groups', are left out, so that the rest still applies."""
    is_new = listed.group_id is None
    try:
        if is_new:
            listed.group = groups.create_group(name, actor=actor, is_provisioned=True)
        else:
            groups.rename_group(listed.group, name, actor=actor)
    except Invalid:
        raise NameTaken(name) from None
    listed.save()
    known: Iterable[Any] = actor.workspace.scim_users.filter(pk__in=member_ids).values_list("pk", flat=True)
    listed.members.set(known)
    if not is_new:
        record("scim.group_changed", listed.group, actor=actor)
    _sync_members(listed, actor)


def _sync_groups_of(people: Collection[ScimUser], *, actor: Actor) -> None:
    """Puts people who have just been let in into the groups that list them."""
    for listed in actor.workspace.scim_groups.filter(members__in=people).distinct().select_related("group"):
        _sync_members(listed, actor)


def _sync_members(listed: ScimGroup, actor: Actor) -> None:
    accounts = listed.members.filter(is_active=True).values("user")
    memberships = actor.workspace.memberships.filter(user__in=accounts).only("workspace")
    groups.set_group_members(listed.group, memberships, actor=actor)


# The provider's users. The caller holds `seats.lock`, in a transaction inside `seats.telling_admins`.


def save_user(person: ScimUser, *, actor: Actor) -> None:
    before = ScimUser.objects.filter(pk=person.pk).first()
    if not person.is_active:
        person.obstacle = ""
    person.save()
    if before and before.is_active != person.is_active:
        _record("reactivated" if person.is_active else "deactivated", person, actor)
    else:
        _record("changed" if before else "created", person, actor)
    if not person.is_active:
        shut_out(person, actor=actor)
    elif not before or not before.is_active or before.obstacle or before.email != person.email:
        let_in(person, actor=actor)
        _sync_groups_of([person], actor=actor)
    elif person.user:
        # A new job title must not bring back someone whom an admin has removed here.
        follow_name(person.user, person.name, actor=actor)


def delete_user(person: ScimUser, *, actor: Actor) -> None:
    _record("deleted", person, actor)
    shut_out(person, actor=actor)
    # Their member lists are about to change, and so must their versions.
    person.groups.update(modified_at=timezone.now())
    person.delete()


def _record(event: str, person: ScimUser, actor: Actor) -> None:
    # Not the bare address, so that the latest entry about it is still the removal that bars signing on.
    record(f"scim.user_{event}", f"user {person.key}", actor=actor)


# A provider sends a user once, so those who could not be let in need an admin to try again.


@dataclass
class Outcome:
    admitted: list[ScimUser]
    has_more: bool = False
    is_out_of_seats: bool = False


@transaction.atomic
def retry_waiting(*, actor: Actor) -> Outcome:
    actor.require(Role.ADMIN)
    seats.lock(actor.workspace)
    outcome = Outcome([])
    try:
        for person in _worth_retrying(actor.workspace):
            if len(outcome.admitted) == BATCH:
                outcome.has_more = True
                break
            with transaction.atomic():
                let_in(person, actor=actor)
            if not person.obstacle:
                outcome.admitted.append(person)
    except seats.NoSeat:
        outcome.is_out_of_seats = True
    _sync_groups_of(outcome.admitted, actor=actor)
    return outcome


def _worth_retrying(workspace: Workspace) -> QuerySet[ScimUser]:
    """Leaves out what cannot have changed, which may be thousands in a domain that is still unproved."""
    proved = [name for domain in workspace.email_domains.proved() for name in spellings(domain.name)]
    waiting = workspace.scim_users.exclude(obstacle="")
    waiting = waiting.alias(domain=Substr("email", StrIndex("email", Value("@")) + 1))
    return waiting.filter(domain__in=proved).order_by("created_at")

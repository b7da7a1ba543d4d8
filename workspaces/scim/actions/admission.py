"""From what the provider says of a user to a membership, or to none."""

from django.db.models import QuerySet

from workspaces.actions import invitations, members, people, seats
from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.models import Membership, Role, User
from workspaces.scim.actions import accounts
from workspaces.scim.actions.connection import connection_of
from workspaces.scim.models import Obstacle, ScimUser
from workspaces.signon.actions.accounts import account_of, hold_if_doubtful
from workspaces.signon.actions.joining import REMOVED, last_parting
from workspaces.signon.models import proves


def let_in(person: ScimUser, *, actor: Actor) -> None:
    """Makes them a member under their present address, or notes what stands in the way."""
    person.obstacle = _obstacle_for(person)
    if not person.obstacle:
        earlier_role = _leave_old_address(person, actor)
        person.user = account_of(person.email) or people.ensure_person(person.email, name=person.name)
        if not _membership_of(person):
            # Anyone can make an account with a colleague's address and wait for it to be let in.
            hold_if_doubtful(_add(person.user, earlier_role, actor))
        accounts.follow_name(person.user, person.name, actor=actor)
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
    _bar(person, actor)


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
    if accounts.may_readdress(actor.workspace, person.user, person.email):
        accounts.readdress(person.user, person.email, actor=actor)
    elif membership := _membership_of(person):
        members.remove_member(membership, actor=actor)
        return membership.own_role
    return None


def _bar(person: ScimUser, actor: Actor) -> None:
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

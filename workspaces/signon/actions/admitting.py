"""Whom a workspace's provider may sign in."""

from django.db import transaction

from workspaces.actions import invitations, members, people, seats
from workspaces.actors import Actor
from workspaces.errors import Denied
from workspaces.models import Membership, Role, User
from workspaces.signon.actions import accounts, joining
from workspaces.signon.models import Connection, proves
from workspaces.signon.protocols.claims import Claims

GOOGLE_ISSUER = "https://accounts.google.com"
USE_PASSWORD = "Sign in with your password or passkey."


def vouched_address(connection: Connection, claims: Claims) -> str:
    email = accounts.address_in(claims)
    if not proves(connection.workspace, email):
        raise Denied(f"The provider sent {email}, which is in none of the workspace's proved e-mail domains.")
    if claims.is_verified is False:
        raise Denied(f"The provider says that {email} is not verified.")
    # Anyone who once read mail at an address can keep a personal Google account under it.
    if connection.config["issuer"] == GOOGLE_ISSUER and not claims.sent.get("hd"):
        raise Denied(f"{email} is a personal Google account, not one of your organisation's.")
    return email


@seats.telling_admins()
@transaction.atomic
def admit(connection: Connection, claims: Claims, *, signed_in: User | None) -> Membership:
    """`signed_in` is whoever has shown a credential of their own in this browser."""
    seats.lock(connection.workspace)
    email = vouched_address(connection, claims)
    user = accounts.account_of(email) or people.ensure_person(email, name=claims.name)
    accounts.require_active(user)
    membership = connection.workspace.memberships.filter(user=user).first() or _join(connection, user)
    if user == signed_in:
        accounts.settle_doubt(user)
        return membership
    if user.is_operator:
        raise Denied(f"This account runs Teamlore, so no workspace's provider opens it. {USE_PASSWORD}")
    if membership.role == Role.OWNER and not connection.opens_owners:
        raise Denied(f"This provider signs owners in once an owner has tested it. {USE_PASSWORD}")
    if not accounts.may_be_a_strangers(user):
        people.mark_verified(user)
    if claims.name and not user.name:
        User.objects.filter(pk=user.pk).update(name=claims.name[:100])
    return membership


def _join(connection: Connection, user: User) -> Membership:
    workspace = connection.workspace
    if invitation := seats.open_invitations(workspace).filter(email=user.email).first():
        membership = invitations.admit_as_invited(invitation, user)
    elif joining.last_parting(workspace, user.email) == joining.REMOVED:
        raise Denied(f"{user.email} was removed from {workspace}. Ask an admin for an invitation.")
    else:
        actor = Actor.system(workspace, "Single sign-on")
        membership = members.add_member(user, Role(connection.role), actor=actor)
    accounts.hold_if_doubtful(membership)
    return membership

"""An account belongs to no workspace, so a provider may change it only within narrow bounds."""

from allauth.account.models import EmailAddress

from workspaces.actions import people
from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.models import User, Workspace
from workspaces.signon.actions.accounts import account_of
from workspaces.signon.models import proves


def has_say_over(workspace: Workspace, user: User) -> bool:
    """Whether the account has the workspace's own address, and opens nothing but this workspace."""
    is_elsewhere = user.is_operator or user.memberships.exclude(workspace=workspace).exists()
    return not is_elsewhere and proves(workspace, user.email)


def follow_name(user: User, name: str, *, actor: Actor) -> None:
    if name and name != user.name and has_say_over(actor.workspace, user):
        user.name = name
        user.save(update_fields=["name"])
        record("person.renamed", f"{user.email} to {name}", actor=actor)


def may_readdress(workspace: Workspace, user: User, email: str) -> bool:
    is_taken = account_of(email) or EmailAddress.objects.filter(email=email).exists()
    return not is_taken and has_say_over(workspace, user)


def readdress(user: User, email: str, *, actor: Actor) -> None:
    record("person.readdressed", f"{user.email} to {email}", actor=actor)
    was_verified = people.is_verified(user)
    # The old mailbox may go to someone else, and must then neither sign in nor reset the password.
    EmailAddress.objects.filter(user=user).delete()
    user.email = email
    user.save(update_fields=["email"])
    if was_verified:
        people.mark_verified(user)

"""Groups give their members a role and domains, for as long as they are in them."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from workspaces.actions import seats
from workspaces.actions.audit import record, record_each
from workspaces.actions.members import settle_roles
from workspaces.errors import Conflict, Invalid, unique_or
from workspaces.models import Group, Membership, Role
from workspaces.scim import tokens
from workspaces.seen import require, token
from workspaces.tenancy.actors import Actor

NAME_TAKEN = "There is a group of that name already."


def create_group(name: str, *, actor: Actor, is_provisioned: bool = False) -> Group:
    actor.require(Role.ADMIN)
    with unique_or(Invalid(NAME_TAKEN, field="name")):
        group = actor.workspace.groups.create(name=name, is_provisioned=is_provisioned)
        record("group.created", group, actor=actor)
    return group


def rename_group(group: Group, name: str, *, actor: Actor) -> None:
    actor.require(Role.ADMIN)
    with unique_or(Invalid(NAME_TAKEN, field="name")):
        if Group.objects.filter(pk=group.pk).exclude(name=name).update(name=name):
            record("group.renamed", f"{group} to {name}", actor=actor)
    group.name = name


@transaction.atomic
def set_group_role(group: Group, role: str, *, actor: Actor) -> None:
    actor.require(Role.ADMIN)
    seats.lock(actor.workspace)
    if role == Role.OWNER:
        raise Invalid("A group cannot make owners.", field="role")
    group.refresh_from_db(fields=["role"])
    if group.role != role:
        record("group.role_changed", f"{group} from {group.role or 'none'} to {role or 'none'}", actor=actor)
        group.role = role
        group.save(update_fields=["role"])
        _settle(group.members.all(), group, actor)


@transaction.atomic
def set_group_members(group: Group, members: Iterable[Membership], *, actor: Actor) -> None:
    actor.require(Role.ADMIN)
    seats.lock(actor.workspace)
    before = set(group.members.values_list("pk", flat=True))
    after = set(
        actor.workspace.memberships.filter(pk__in=[one.pk for one in members]).values_list("pk", flat=True)
    )
    changed = actor.workspace.memberships.filter(pk__in=before ^ after)
    group.members.remove(*changed.filter(pk__in=before - after))
    group.members.add(*changed.filter(pk__in=after - before))
    for action, ids in (("group.joined", after - before), ("group.left", before - after)):
        emails = changed.filter(pk__in=ids).values_list("user__email", flat=True)
        record_each(action, [f"{email}: {group}" for email in emails], actor=actor)
    _settle(changed, group, actor)


def seen_token(group: Group) -> str:
    ids = (sorted(related.values_list("pk", flat=True)) for related in (group.members, group.domains))
    return token(group.name, group.role, *ids)


@transaction.atomic
def delete_group(group: Group, *, actor: Actor, seen: str = "") -> None:
    if group.is_provisioned and actor.user:
        raise Conflict("This group comes from your identity provider. Delete it there.")
    seats.lock(actor.workspace)
    require(seen, seen_token(group), f"{group} was changed while you were looking.")
    set_group_members(group, [], actor=actor)
    record("group.deleted", group, actor=actor)
    group.delete()


def _settle(memberships: QuerySet[Membership], group: Group, actor: Actor) -> None:
    before = dict(memberships.values_list("user__email", "role"))
    settle_roles(memberships)
    changes = [
        f"{email} from {before[email]} to {role}, through the group {group}"
        for email, role in memberships.values_list("user__email", "role")
        if role != before[email]
    ]
    record_each("member.role_changed", changes, actor=actor)
    # A provider must not cut off its own next request.
    if changes and actor.user:
        tokens.follow_issuer(actor.workspace)

"""The provider's groups. The caller holds `seats.lock`."""

from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from workspaces.actions import groups
from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.scim.models import ScimGroup, ScimUser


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
    _project(listed, actor)


def delete_group(listed: ScimGroup, *, actor: Actor) -> None:
    groups.delete_group(listed.group, actor=actor)


def project_for(people: Collection[ScimUser], *, actor: Actor) -> None:
    """Puts people who have just been let in into the groups that list them."""
    for listed in actor.workspace.scim_groups.filter(members__in=people).distinct().select_related("group"):
        _project(listed, actor)


def _project(listed: ScimGroup, actor: Actor) -> None:
    accounts = listed.members.filter(is_active=True).values("user")
    memberships = actor.workspace.memberships.filter(user__in=accounts).only("workspace")
    groups.set_group_members(listed.group, memberships, actor=actor)

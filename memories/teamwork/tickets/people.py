"""Whom a ticket can be given to."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q

from workspaces.actors import Actor
from workspaces.errors import Invalid
from workspaces.models import Domain, Membership, Role

NAME_LIMIT = 254
ME, NOBODY = "me", "nobody"


@dataclass(frozen=True)
class Assignee:
    id: UUID | None = None
    name: str = ""
    membership: Membership | None = None


def named(name: str, *, actor: Actor) -> Assignee:
    """By `me`, `nobody`, an e-mail address, or a name that only one member has."""
    if name.lower() == ME:
        return Assignee(actor.id, actor.name)
    if name.lower() in (NOBODY, ""):
        return Assignee()
    members = actor.workspace.memberships.select_related("user")
    found = list(members.filter(user__email=name.lower()) or members.filter(user__name__iexact=name)[:2])
    if len(found) != 1:
        problem = "Several members have that name" if found else "No member has that name or address"
        raise Invalid(f"{problem}. Give an e-mail address, {ME} or {NOBODY}.", field="assignee")
    return Assignee(found[0].user_id, str(found[0].user), found[0])


def check_can_work(assignee: Assignee, domain: Domain) -> None:
    if assignee.membership is None:
        return
    person = Actor.member(assignee.membership)
    if not person.is_at_least(Role.MEMBER):
        raise Invalid("That person is a viewer, and cannot work on tickets.", field="assignee")
    if domain.pk not in person.domains:
        raise Invalid(f"That person cannot read the domain {domain.slug}.", field="assignee")


def candidates(actor: Actor) -> list[Membership]:
    members = actor.workspace.memberships.filter(~Q(role=Role.VIEWER)).select_related("user")
    return list(members.order_by("user__name", "user__email"))

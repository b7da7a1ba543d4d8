"""A provider sends a user once, so those who could not be let in need an admin to try again."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet, Value
from django.db.models.functions import StrIndex, Substr

from workspaces.actions import seats
from workspaces.actors import Actor
from workspaces.models import Role, Workspace
from workspaces.scim.actions import admission, groups
from workspaces.scim.models import ScimUser
from workspaces.signon.names import spellings

# One request lets in this many, so that it ends in seconds.
BATCH = 200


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
        for person in _hopeful(actor.workspace):
            if len(outcome.admitted) == BATCH:
                outcome.has_more = True
                break
            with transaction.atomic():
                admission.let_in(person, actor=actor)
            if not person.obstacle:
                outcome.admitted.append(person)
    except seats.NoSeat:
        outcome.is_out_of_seats = True
    groups.project_for(outcome.admitted, actor=actor)
    return outcome


def _hopeful(workspace: Workspace) -> QuerySet[ScimUser]:
    """Leaves out what cannot have changed, which may be thousands in a domain that is still unproved."""
    proved = [name for domain in workspace.email_domains.proved() for name in spellings(domain.name)]
    waiting = workspace.scim_users.exclude(obstacle="")
    waiting = waiting.alias(domain=Substr("email", StrIndex("email", Value("@")) + 1))
    return waiting.filter(domain__in=proved).order_by("created_at")

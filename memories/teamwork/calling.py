"""Whose hooks and tools really call."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.core.cache import cache
from django.db.models import Max

from memories.client.repos import plain_name
from memories.models import Repository
from memories.repositories import names
from memories.teamwork import runs
from memories.teamwork.digests import digest_of
from memories.teamwork.hooks.events import CLIENTS
from memories.teamwork.models import Caller, Run
from workspaces import gate, scope
from workspaces.actors import Actor
from workspaces.models import Membership, Role

# Writing the time of every call would cost each a query.
PRECISION = timedelta(minutes=5)


@dataclass(frozen=True)
class Calling:
    """When each of a member's clients was last heard from."""

    member: Membership
    hooks: dict[str, datetime] = field(default_factory=dict)
    tools: dict[str, datetime] = field(default_factory=dict)


def note_tool_call(actor: Actor) -> None:
    slot = f"tool-call:{digest_of(actor.workspace.pk, actor.id, actor.client)}"
    # An absent cache answers None, and the call is then noted each time.
    if actor.id and cache.add(slot, True, PRECISION.total_seconds()) is not False:
        with suppress(gate.Closed), scope.writing():
            Caller.objects.bulk_create(
                [Caller(owner_id=actor.id, client=actor.client)],
                update_conflicts=True,
                unique_fields=["workspace_id", "owner_id", "client"],
                update_fields=["seen_at"],
            )


def who_calls(actor: Actor) -> list[Calling]:
    actor.require(Role.ADMIN)
    members = actor.workspace.memberships.select_related("user").order_by("user__name", "user__email")
    calling = {member.user_id: Calling(member) for member in members}
    heard = Run.objects.filter(owner_id__in=calling).values_list("owner_id", "client")
    for owner_id, client, seen_at in heard.annotate(Max("seen_at")).order_by("client"):
        calling[owner_id].hooks[client] = seen_at
    for caller in Caller.objects.filter(owner_id__in=calling).order_by("client"):
        calling[caller.owner_id].tools[caller.client] = caller.seen_at
    return list(calling.values())


def hook_status(actor: Actor) -> dict[str, Any]:
    """What `lore` needs to stay silent in unknown repositories, and to say what is wrong."""
    heard: dict[str, datetime] = dict(runs.own(actor).values_list("client").annotate(Max("seen_at")))
    known = names.visible(actor)
    rows = [*known, *Repository.objects.filter(merged_into__name__in=[one.name for one in known])]
    return {
        "repositories": [one.name for one in known],
        "other_names": sorted(
            {plain_name(address) for one in rows for address in one.all_addresses}
            - {one.name for one in known}
        ),
        "roots": sorted({root for one in rows for root in one.roots}),
        "repo": actor.place.repo if actor.place else "",
        "notices": actor.place.notices if actor.place else [],
        "workspace": actor.workspace.slug,
        "person": actor.name,
        "role": actor.role,
        "last_events": {client: heard[name] for client, name in CLIENTS.items() if name in heard},
    }

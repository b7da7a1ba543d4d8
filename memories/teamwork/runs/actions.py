"""Finding, starting and forgetting runs, and who has been heard from."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.core.cache import cache
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from memories.client.repos import plain_name
from memories.repositories import names
from memories.repositories.models import Repository
from memories.teamwork import holdouts
from memories.teamwork.arguments import digest_of
from memories.teamwork.hooks.events import CLIENTS, HookEvent
from memories.teamwork.models import Caller, Run
from workspaces.errors import Missing
from workspaces.models import Membership, Role
from workspaces.tenancy import gate, scope
from workspaces.tenancy.actors import Actor

BATCH = 500

# Writing the time of every call would cost each a query.
PRECISION = timedelta(minutes=5)


def own(actor: Actor) -> QuerySet[Run]:
    return Run.objects.filter(Q(owner_id=actor.id))


def of_session(session: str, *, actor: Actor) -> QuerySet[Run]:
    return own(actor).filter(session=digest_of(session))


def hold(event: HookEvent, *, actor: Actor) -> Run:
    """The session's run, locked until the transaction ends. Whichever event comes first starts it."""
    held = of_session(event.session, actor=actor).select_for_update(no_key=True)
    if run := held.first():
        return run
    run = _blank(event, actor)
    holdouts.enrol(run, event)
    Run.objects.bulk_create([run], ignore_conflicts=True)
    return held.get()


def as_it_stands(event: HookEvent, *, actor: Actor) -> Run:
    """The session's run, or an unsaved one in no holdout, for when nothing can be written."""
    return of_session(event.session, actor=actor).first() or _blank(event, actor)


def _blank(first: HookEvent, actor: Actor) -> Run:
    assert actor.id
    return Run(
        owner_id=actor.id, owner_name=actor.name, session=digest_of(first.session), client=actor.client
    )


def in_sight(actor: Actor) -> QuerySet[Run]:
    return Run.objects.filter(Q(owner_id=actor.id) | Q(domain_id__in=list(actor.domains)))


def find(run_id: UUID, *, actor: Actor) -> Run:
    run = in_sight(actor).filter(pk=run_id).first()
    if run is None:
        raise Missing("There is no such run. Old ones go after the workspace's retention period.")
    return run


def may_see_usage(run: Run, actor: Actor) -> bool:
    return run.owner_id == actor.id or actor.workspace.measures_members


def expired() -> QuerySet[Run]:
    """Those that are to be forgotten. For those of a holdout, the time starts when it stops."""
    oldest = timezone.now() - timedelta(days=scope.current().workspace.retention_days)
    return Run.objects.filter(Q(holdout=None) | Q(holdout__stopped_at__lt=oldest), seen_at__lt=oldest)


def forget_expired() -> None:
    delete_runs(expired())


def delete_runs(runs: QuerySet[Run]) -> None:
    while batch := list(runs.values_list("pk", flat=True)[:BATCH]):
        with scope.writing():
            Run.objects.filter(pk__in=batch).delete()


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
    heard: dict[str, datetime] = dict(own(actor).values_list("client").annotate(Max("seen_at")))
    known = names.visible(actor)
    rows = [*known, *Repository.objects.filter(merged_into__name__in=[one.name for one in known])]
    addresses = {plain_name(address) for one in rows for address in one.all_addresses}
    return {
        "repositories": [one.name for one in known],
        "other_names": sorted(addresses - {one.name for one in known}),
        "roots": sorted({root for one in rows for root in one.roots}),
        "repo": actor.place.repo if actor.place else "",
        "notices": actor.place.notices if actor.place else [],
        "workspace": actor.workspace.slug,
        "person": actor.name,
        "role": actor.role,
        "last_events": {client: heard[name] for client, name in CLIENTS.items() if name in heard},
    }

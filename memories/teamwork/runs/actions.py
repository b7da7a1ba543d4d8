"""Finding, starting and forgetting runs, who has been heard from, and each run's story."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.core.cache import cache
from django.db.models import Max, Prefetch, Q, QuerySet
from django.utils import timezone

from memories.client.repos import plain_name
from memories.models import Event, Hit, Memory, Reaction, Search
from memories.repositories import names
from memories.repositories.models import Repository
from memories.teamwork import holdouts
from memories.teamwork.arguments import digest_of
from memories.teamwork.hooks.events import CLIENTS, HookEvent
from memories.teamwork.models import Caller, Entry, Run, Ticket
from workspaces.errors import Invalid, Missing
from workspaces.models import Membership, Role
from workspaces.tenancy import gate, scope
from workspaces.tenancy.actors import Actor

BATCH = 500

# Writing the time of every call would cost each a query.
PRECISION = timedelta(minutes=5)
MOST_STEPS = 300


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


# A run's story: what it asked, was told, and learned.


@dataclass(frozen=True)
class Step:
    at: datetime
    # An `Occasion`, an `Event.Action`, a `Verdict`, or "ticket".
    kind: str
    # What was asked is only ever here for the run's owner.
    text: str = ""
    memories: list[Memory] = field(default_factory=list)
    ticket: Ticket | None = None


def may_read(run: Run, actor: Actor) -> bool:
    """Even without their words, the times and subjects of prompts and failures tell how a person works."""
    return run.is_shared or run.owner_id == actor.id


@scope.writing()
def share(run: Run, *, is_shared: bool, actor: Actor) -> None:
    if run.owner_id != actor.id:
        raise Invalid(f"Only {run.owner_name} can share this run's steps.")
    Run.objects.filter(pk=run.pk).update(is_shared=is_shared)


def story(run: Run, *, actor: Actor) -> list[Step]:
    """Its latest steps, the oldest first. Memories and tickets that the reader may not see are left out."""
    if not may_read(run, actor):
        return []
    steps = [*_searches(run, actor), *_memories(run), *_reactions(run), *_tickets(run)]
    return sorted(steps, key=lambda step: step.at)[-MOST_STEPS:]


def _searches(run: Run, actor: Actor) -> list[Step]:
    hits = Prefetch("hits", Hit.objects.select_related("memory").order_by("place"))
    searches = Search.objects.filter(run_id=run.pk).order_by("-created_at").prefetch_related(hits)
    steps = []
    for one in searches[:MOST_STEPS]:
        query = one.query if run.owner_id == actor.id else ""
        steps.append(Step(one.created_at, one.occasion, query, [hit.memory for hit in one.hits.all()]))
    return steps


def _memories(run: Run) -> list[Step]:
    events = Event.objects.exclude(action__in=[Event.Action.HELPED, Event.Action.FLAGGED])
    latest = _of(run, events).select_related("memory")
    return [Step(one.created_at, one.action, "", [one.memory]) for one in latest if one.memory]


def _reactions(run: Run) -> list[Step]:
    latest = _of(run, Reaction.objects.filter(carried_from=None, is_withdrawn=False)).select_related("memory")
    return [Step(one.created_at, one.verdict, one.note, [one.memory]) for one in latest]


def _tickets(run: Run) -> list[Step]:
    entries = _of(run, Entry.objects.all()).select_related("ticket")
    return [Step(one.created_at, "ticket", one.change or "commented", ticket=one.ticket) for one in entries]


def _of(run: Run, rows: QuerySet[Any]) -> QuerySet[Any]:
    return rows.filter(run_id=run.pk, created_at__gte=run.started_at).order_by("-created_at")[:MOST_STEPS]

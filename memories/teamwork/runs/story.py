"""A run's story: what it asked, was told, and learned."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Prefetch, QuerySet

from memories.models import Event, Hit, Memory, Reaction, Search
from memories.teamwork.models import Entry, Run, Ticket
from workspaces.errors import Invalid
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

MOST_STEPS = 300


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
        raise Invalid(f"Only {run.owner_name} can share this run's story.")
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

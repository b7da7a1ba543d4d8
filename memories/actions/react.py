"""What a reader made of a memory."""

import uuid
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from memories import tasks
from memories.actions import access
from memories.inbox.notify import Kind, notify
from memories.models import (
    FLAGS,
    WITH_A_QUERY,
    Event,
    Hit,
    Memory,
    Reaction,
    Status,
    Verdict,
    signature,
)
from memories.review import concerns, trust
from memories.review.models import Reason
from memories.validation.drafts import NOTE_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Conflict
from workspaces.models import Role
from workspaces.seen import require, token
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

LEADS_FOR = timedelta(days=1)
QUERY_TAUGHT = 1_000


@dataclass(frozen=True)
class Reacted:
    reaction: Reaction
    is_warning: bool
    notices: list[str]


def react(memory: Memory, arguments: Any, *, actor: Actor, seen: str = "", query: str = "") -> Reacted:
    actor.require(Role.MEMBER)
    require(seen, token(memory.version), f"the text of {memory} has changed since you read it.")
    reader = Reader(arguments)
    verdict = reader.choice("verdict", Verdict.values, required=True)
    note = reader.text("note", NOTE_LIMIT)
    with scope.changing():
        access.refresh(memory)
        hit = _latest_hit(memory, actor)
        # Praise is for the text that was served. A flag goes on the present one, so that none is lost.
        served = memory.revisions.filter(number=hit.version).first() if hit and verdict not in FLAGS else None
        reaction = memory.reactions.create(
            domain_id=memory.domain_id,
            revision=served or memory.current_revision,
            search_id=hit.search_id if hit else None,
            query=query or _query_behind(memory, actor),
            verdict=verdict,
            note=note,
            **signature(actor),
        )
        is_warning = verdict in FLAGS and memory.status == Status.ACTIVE and warn_of(reaction)
        if is_warning:
            notify(Kind.FLAG, [memory.author_id, memory.assignee_id], memory, actor=actor, reaction=reaction)
        trust.recompute(memory)
        if verdict != Verdict.IRRELEVANT:
            Event.record(
                Event.Action.FLAGGED if verdict in FLAGS else Event.Action.HELPED, memory, actor=actor
            )
        if not memory.encoded_with:
            tasks.nudge()
    return Reacted(reaction, is_warning, reader.notices)


def teach(memory: Memory, question: str, *, actor: Actor) -> None:
    """A person's word that it answers the question. Search learns from it as from any that it helped."""
    if not actor.workspace.keeps_queries:
        raise Conflict("This workspace does not keep the text of searches, so it cannot learn from one.")
    if memory.status != Status.ACTIVE:
        raise Conflict(f"{memory} is {memory.status}, so agents do not get it.")
    query = Reader({"query": question}).text("query", required=True).strip()[:QUERY_TAUGHT]
    react(memory, {"verdict": Verdict.HELPED.value}, actor=actor, query=query)


def carry(reaction: Reaction, target: Memory) -> Reaction:
    """A copy, for a memory that takes the place of the one that it was about."""
    reaction.pk, reaction.carried_from = uuid.uuid4(), reaction.memory
    reaction.memory, reaction.revision = target, target.current_revision
    reaction.save(force_insert=True)
    return reaction


def warn_of(flag: Reaction) -> bool:
    """Returns False for a flag that a person has already dismissed in these words."""
    evidence = [flag.author_id, flag.revision_id, flag.verdict, flag.note]
    concern = concerns.raise_concern(flag.memory, Reason.FLAGGED, evidence, reaction=flag)
    if concern and flag.note:
        # One warning a person: the latest that says something.
        theirs = concerns.open_on(flag.memory, [Reason.FLAGGED]).filter(reaction__author_id=flag.author_id)
        concerns.close(theirs.exclude(pk=concern.pk))
    return concern is not None


def _latest_hit(memory: Memory, actor: Actor) -> Hit | None:
    return _hits(memory, actor).last()


def _query_behind(memory: Memory, actor: Actor) -> str:
    """Reading it whole by its id in between does not count as another query."""
    recent = _hits(memory, actor).filter(created_at__gt=timezone.now() - LEADS_FOR)
    asked = recent.filter(search__occasion__in=WITH_A_QUERY)
    return (asked.values_list("search__query", flat=True).last() or "")[:QUERY_TAUGHT]


def _hits(memory: Memory, actor: Actor) -> QuerySet[Hit]:
    """Those given to this agent: in its run where both are tied to one, else to its key."""
    if actor.key is None:
        return Hit.objects.none()
    theirs = Q(search__key_id=actor.key.pk)
    if actor.run:
        theirs = Q(search__run_id=actor.run.id) | (theirs & Q(search__run_id=None))
    return memory.hits.filter(theirs).order_by("created_at")

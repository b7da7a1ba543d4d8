"""Moving memories to another domain."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db.models import Q, QuerySet, UUIDField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, JSONObject
from django.utils import timezone

from memories import tasks
from memories.actions.decide import require_unchanged
from memories.actions.undo import MOVE, require_undoable
from memories.conflicts import pairs
from memories.inbox.models import Comment, Notification
from memories.models import LIVE, Event, Memory, signature
from memories.review import concerns
from memories.review.models import Concern, Decision, Reason
from memories.search import corpus_stats, vector_index, word_index
from memories.search.models import Census
from workspaces import revocations
from workspaces.errors import Conflict
from workspaces.models import Domain, Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

PARTED = "Disagrees with a memory that is now in another domain."
# In the `data` of a "both hold" whose other memory is in another domain: that one's id.
PARTED_FROM = "parted_from"


@dataclass(frozen=True)
class Plan:
    """What a memory replaced goes with it, since a line of successors must not cross a restriction."""

    target: Domain
    heads: set[UUID]
    with_predecessors: set[UUID]
    # Left where they are, because the target has their text or their topic already.
    left: int

    @property
    def parted(self) -> QuerySet[Concern]:
        """A conflict or a repeat is judged within one domain, and names the other memory."""
        ids = self.with_predecessors
        return Concern.objects.filter(Q(memory__in=ids) ^ Q(other__in=ids), other__isnull=False)


def plan_move(memories: QuerySet[Memory], target: Domain) -> Plan:
    heads = Memory.objects.filter(pk__in=_heads(memories.exclude(domain_id=target.pk)))
    free = _free_to_move(heads, target)
    return Plan(target, free, _with_predecessors(free), heads.count() - len(free))


@scope.changing()
def move(memories: QuerySet[Memory], target: Domain, *, actor: Actor) -> Plan:
    actor.require(Role.CURATOR)
    plan = plan_move(memories, target)
    _carry_out(plan, actor)
    return plan


@scope.changing()
def move_memory(memory: Memory, target: Domain, *, actor: Actor, seen: str) -> None:
    require_unchanged(memory, seen)
    if move(Memory.objects.filter(pk=memory.pk), target, actor=actor).left:
        raise Conflict(f"{target} has a memory with this text or topic already.")


@scope.changing()
def decide_to_move(memories: QuerySet[Memory], target: Domain, *, actor: Actor) -> tuple[Plan, Decision]:
    """`move`, with a decision that `move_back` undoes."""
    homes = dict(Memory.objects.filter(pk__in=_heads(memories)).values_list("pk", "domain_id"))
    plan = move(memories, target, actor=actor)
    decision = Decision.objects.create(
        kind=MOVE,
        role=Role.CURATOR,
        description=f"Moved {len(plan.heads)} to {target}.",
        before={"homes": {str(pk): str(homes[pk]) for pk in plan.heads}},
        after={"target": str(target.pk)},
        **signature(actor),
    )
    return plan, decision


@scope.changing()
def move_back(decision: Decision, *, actor: Actor) -> int:
    """Returns how many could not go back, having been moved on or erased, or their place taken."""
    require_undoable(decision, actor)
    by_home, left = defaultdict(list), len(decision.before["homes"])
    for pk, home in decision.before["homes"].items():
        by_home[UUID(home)].append(pk)
    for home in by_home.keys() & actor.domains.keys():
        still_there = Memory.objects.filter(pk__in=by_home[home], domain_id=decision.after["target"])
        plan = plan_move(still_there, actor.domains[home])
        _carry_out(plan, actor)
        left -= len(plan.heads)
    decision.undone_at = timezone.now()
    decision.save(update_fields=["undone_at"])
    return left


def _carry_out(plan: Plan, actor: Actor) -> None:
    if plan.target.is_restricted:
        revocations.record(
            revocations.Kind.OTHER,
            actor.workspace.pk,
            action="memory.restricted",
            using=scope.database().alias,
        )
    ids, target = plan.with_predecessors, plan.target
    answers = _parted_answers(plan)
    # Nobody has answered a conflict by moving it, but the other side's words must not cross a restriction.
    own = JSONObject(own=KT("data__own"))
    plan.parted.filter(reason=Reason.CONFLICT).update(other=None, is_mirror=False, data=own, detail=PARTED)
    concerns.close(plan.parted.filter(closed_at=None))
    plan.parted.delete()
    Concern.objects.bulk_create(answers)
    vector_index.hold_off(ids)
    corpus_stats.outdate(
        [target.pk, *Memory.objects.filter(pk__in=ids).values_list("domain_id", flat=True).distinct()]
    )
    word_index.move(ids, target.pk)
    models: list[Any] = [*apps.get_app_config("memories").get_models(), Comment, Notification]
    for model in models:
        if issubclass(model, scope.InDomain) and model not in (Memory, Census):
            model._default_manager.filter(memory__in=ids).update(domain_id=target.pk)
    Memory.objects.filter(pk__in=ids).update(domain_id=target.pk, is_judged=False, assignee_id=None)
    _reunite_answers(target)
    Event.objects.bulk_create(
        Event(
            action=Event.Action.MOVED,
            memory_id=pk,
            short_id=short_id,
            domain_id=target.pk,
            **signature(actor),
        )
        for pk, short_id in Memory.objects.filter(pk__in=plan.heads).values_list("pk", "short_id")
    )
    tasks.nudge()


def _parted_answers(plan: Plan) -> list[Concern]:
    """That two memories both hold stays true. It is kept without the link, which must not cross domains."""
    kept: dict[frozenset[UUID], Concern] = {}
    for memory in Memory.objects.filter(pk__in=plan.parted.filter(is_dismissed=True).values("memory")):
        for other, answered in pairs.answers(memory).items():
            if (memory.pk in plan.with_predecessors) != (other.pk in plan.with_predecessors):
                kept[frozenset([memory.pk, other.pk])] = Concern(
                    memory=memory,
                    domain_id=memory.domain_id,
                    reason=Reason.NEWER_NOTE,
                    evidence=concerns.key_of([PARTED_FROM, other.pk]),
                    data={
                        PARTED_FROM: str(other.pk),
                        pairs.SETTLES_CONFLICT: pairs.settles_conflict(answered),
                    },
                    closed_at=max(one.closed_at for one in answered if one.closed_at),
                    is_dismissed=True,
                )
    return list(kept.values())


def _reunite_answers(domain: Domain) -> None:
    other = Cast(KT(f"data__{PARTED_FROM}"), UUIDField())
    apart = Concern.objects.filter(domain_id=domain.pk, other=None, data__has_key=PARTED_FROM)
    here = Memory.objects.filter(domain_id=domain.pk).values("pk")
    apart.alias(named=other).filter(named__in=here).update(other=other)


def _heads(memories: QuerySet[Memory]) -> set[UUID]:
    heads: set[UUID] = set()
    while rows := list(memories.values_list("pk", "successor")):
        heads.update(pk for pk, successor in rows if successor is None)
        memories = Memory.objects.filter(pk__in=[successor for _, successor in rows if successor])
    return heads


def _free_to_move(heads: QuerySet[Memory], target: Domain) -> set[UUID]:
    there = Memory.objects.filter(domain_id=target.pk, status__in=LIVE).values_list("fingerprint", "topic")
    taken = {name for row in there for name in row if name}
    free = set()
    for pk, status, *names in heads.order_by("created_at", "pk").values_list(
        "pk", "status", "fingerprint", "topic"
    ):
        claims = set(filter(None, names)) if status in LIVE else set()
        if not claims & taken:
            free.add(pk)
            taken |= claims
    return free


def _with_predecessors(heads: set[UUID]) -> set[UUID]:
    ids, newest = set(heads), heads
    while newest := set(Memory.objects.filter(successor__in=newest).values_list("pk", flat=True)):
        ids |= newest
    return ids

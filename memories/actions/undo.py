"""Makes acts undoable by noting the state of their memories before and after. No text is copied."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Q
from django.utils import timezone

from memories.actions import lifecycle, revisions
from memories.inbox import notify
from memories.models import LIVE, Event, Memory, Revision, Status, signature
from memories.review import concerns, trust
from memories.review.models import PAIRS, Concern, Decision
from workspaces.errors import Conflict, Denied
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

State = dict[str, Any]

FIELDS = (
    *("status", "successor_id", "version", "written_at", "evidence_from", "confirmed_at", "recheck_share"),
    *("verified_at", "verifier_id", "verifier_name", "pinned", "assignee_id", "snoozed_until"),
    "reviser_name",
)
WITHDRAWAL = "withdraw"
REDACTION = "redact"
MOVE = "move"
# One batch of a bulk change, whose memories are independent of each other.
BULK = "bulk"


@contextmanager
def undoable(kind: str, memories: Iterable[Memory], *, actor: Actor) -> Iterator[Decision]:
    """The caller fills in the description. Memories that these have a concern with are covered too."""
    with scope.changing():
        ids = {memory.pk for memory in memories}
        pairs = Concern.objects.filter(Q(memory__in=ids) | Q(other__in=ids), closed_at=None)
        ids.update(one for pair in pairs.values_list("memory", "other") for one in pair if one)
        role = Role.CURATOR if actor.is_at_least(Role.CURATOR) else Role.MEMBER
        decision = Decision(kind=kind, role=role, before=_states(ids), **signature(actor))
        yield decision
        after = _states(ids)
        decision.after = {pk: state for pk, state in after.items() if state != decision.before[pk]}
        decision.before = {pk: decision.before[pk] for pk in decision.after}
        decision.save()


@scope.changing()
@lifecycle.checking_limit()
def undo(decision: Decision, *, actor: Actor) -> int:
    """Returns how many memories were left alone because someone has changed them since."""
    require_undoable(decision, actor)
    now = _states(decision.after)
    untouched = [pk for pk, state in decision.after.items() if pk in now and now[pk]["row"] == state["row"]]
    left = len(decision.after) - len(untouched)
    # Half of a replacement would serve both texts or neither. These two are too wide to insist on.
    if left and decision.kind not in (WITHDRAWAL, BULK):
        raise Conflict("That can no longer be undone: one of its memories has been changed since.")
    # Those that end up out of use go first, and so make room for a text or a topic that comes back.
    for memory in sorted(Memory.objects.filter(pk__in=untouched), key=lambda one: _order(one, decision)):
        try:
            with scope.writing():
                _put_back(memory, decision)
        except Conflict:
            # Another memory has taken its text or its topic.
            if decision.kind != BULK:
                raise
            left += 1
            continue
        Event.record(Event.Action.UNDONE, memory, actor=actor)
    notify.take_back(untouched, decision.created_at, decision.author_id)
    _refuse_circles(untouched)
    _drop_lapsed_pairs(untouched)
    decision.undone_at = timezone.now()
    decision.save(update_fields=["undone_at"])
    return left


def require_undoable(decision: Decision, actor: Actor) -> None:
    decision.refresh_from_db()
    actor.require(Role.ADMIN if decision.kind == WITHDRAWAL else Role(decision.role))
    if decision.kind != WITHDRAWAL and decision.author_id != actor.id:
        raise Denied("Only whoever made a decision can undo it.")
    if decision.kind == REDACTION:
        raise Conflict("A redaction cannot be undone: the text is gone.")
    if decision.undone_at:
        raise Conflict("That has been undone already.")


def _order(memory: Memory, decision: Decision) -> tuple[bool, bool]:
    return decision.before[str(memory.pk)]["row"]["status"] in LIVE, not memory.is_live


def _states(ids: Iterable[Any]) -> dict[str, State]:
    states = {}
    for memory in Memory.objects.filter(pk__in=list(ids)).prefetch_related(
        "revisions", "reactions", "concerns"
    ):
        states[str(memory.pk)] = {
            "row": {field: getattr(memory, field) for field in (*FIELDS, "domain_id")}
            | {"has_topic": bool(memory.topic)},
            "open": sorted(one.pk for one in memory.concerns.all() if not one.closed_at),
            "dismissed": sorted(one.pk for one in memory.concerns.all() if one.is_dismissed),
            "mirrors": sorted(one.pk for one in memory.concerns.all() if one.is_mirror),
            "revisions": {str(one.pk): one.state for one in memory.revisions.all()},
            "carried": sorted(one.pk for one in memory.reactions.all() if one.carried_from_id),
            "withdrawn": sorted(one.pk for one in memory.reactions.all() if one.is_withdrawn),
        }
    # As they will read when loaded again; Django's own encoder would round the times.
    return json.loads(json.dumps(states, default=str))


def _put_back(memory: Memory, decision: Decision) -> None:
    before, after = decision.before[str(memory.pk)], decision.after[str(memory.pk)]

    def only(name: str, one: State, other: State) -> set[str]:
        return set(one.get(name, [])) - set(other.get(name, []))

    for field in Memory._meta.fields:
        if field.attname in FIELDS:
            setattr(memory, field.attname, field.to_python(before["row"][field.attname]))
    if not Memory.objects.filter(pk__in=[memory.successor_id], domain_id=memory.domain_id).exists():
        # It has been erased, or moved to where this memory's readers may not follow.
        memory.successor = None
    revision = memory.revisions.get(number=memory.version)
    if not before["row"]["has_topic"]:
        revision.topic = ""
    if revision.make_fingerprint() != memory.fingerprint:
        concerns.close(concerns.open_on(memory, PAIRS).filter(raised_at__gt=decision.created_at))
    is_only_retagged = before["row"] | {"version": 0} == after["row"] | {"version": 0}
    revisions.adopt(
        memory, revision, keeps_checks=is_only_retagged and revisions.only_retags(memory, revision)
    )
    for other in memory.revisions.filter(pk__in=after["revisions"]).exclude(pk=revision.pk):
        _put_revision_back(other, before["revisions"].get(str(other.pk)), after["revisions"][str(other.pk)])
    memory.reactions.filter(pk__in=only("carried", after, before)).delete()
    memory.reactions.filter(pk__in=only("withdrawn", after, before)).update(is_withdrawn=False)
    memory.concerns.filter(pk__in=only("open", after, before)).update(closed_at=timezone.now())
    memory.concerns.filter(pk__in=only("open", before, after)).update(closed_at=None, is_dismissed=False)
    memory.concerns.filter(pk__in=only("dismissed", after, before)).update(is_dismissed=False)
    concerns.close(memory.concerns.filter(pk__in=only("dismissed", before, after)), dismiss=True)
    memory.concerns.filter(pk__in=before.get("mirrors", [])).update(is_mirror=True)
    trust.recompute(memory)


def _put_revision_back(revision: Revision, before: str | None, after: str) -> None:
    if before == after:
        return
    revision.state = before or Revision.State.DECLINED
    if before == Revision.State.PROPOSED:
        revision.number = None
    revision.save(update_fields=["state", "number"])


def _drop_lapsed_pairs(ids: list[str]) -> None:
    pairs = Concern.objects.filter(Q(memory__in=ids) | Q(other__in=ids), closed_at=None).exclude(other=None)
    concerns.close(pairs.filter(reason__in=PAIRS).exclude(memory__status=Status.ACTIVE))
    concerns.close(pairs.exclude(other__status=Status.ACTIVE))


def _refuse_circles(ids: list[str]) -> None:
    for memory in Memory.objects.filter(pk__in=ids, successor__isnull=False):
        seen = {memory}
        while memory.successor:
            memory = memory.successor
            if memory in seen:
                raise Conflict("That can no longer be undone: its memories have replaced each other since.")
            seen.add(memory)

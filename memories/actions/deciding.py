"""A reviewer's choice on one memory or many: the same actions as elsewhere, made undoable."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import TextChoices

from memories.actions import curating, editing, lifecycle, lookup, repositories
from memories.actions.undoing import undoable
from memories.models import Decision, Event, Memory
from memories.review import drift
from workspaces import scope
from workspaces.actors import Actor
from workspaces.errors import Clash, Invalid, Refusal


class Choice(TextChoices):
    KEEP = "keep", "Kept"
    VERIFY = "verify", "Verified"
    RETIRE = "retire", "Retired"
    REVIVE = "revive", "Brought back"
    PIN = "pin", "Pinned"
    UNPIN = "unpin", "Unpinned"
    APPROVE = "approve", "Approved"
    DECLINE = "decline", "Declined"
    SNOOZE = "snooze", "Snoozed"
    ASSIGN = "assign", "Assigned"
    SUPERSEDE = "supersede", "Superseded"
    MERGE = "merge", "Merged"
    FIX = "fix", "Fixed the paths in"


ON_ONE: dict[Choice, Callable[..., None]] = {
    Choice.KEEP: curating.keep,
    Choice.VERIFY: curating.verify,
    Choice.RETIRE: lifecycle.retire,
    Choice.REVIVE: lifecycle.revive,
    Choice.PIN: curating.pin,
    Choice.UNPIN: partial(curating.pin, pinned=False),
    Choice.APPROVE: curating.approve,
    Choice.DECLINE: curating.decline,
    Choice.SNOOZE: curating.snooze,
    Choice.FIX: repositories.fix_paths,
}
ON_TWO: dict[Choice, Callable[..., None]] = {
    Choice.SUPERSEDE: lifecycle.supersede,
    Choice.MERGE: lifecycle.merge,
}


@dataclass(frozen=True)
class Ruling:
    choice: Choice
    # For `supersede` and `merge`: the other memory, and whether it is the one that gives way.
    other: Memory | None = None
    other_yields: bool = False
    assignee: UUID | None = None


def seen_token(memory: Memory) -> str:
    """Stands for what a reviewer is looking at, so that a decision on something else can be refused."""
    concerns = sorted(f"{one.pk}{one.other.version if one.other else ''}" for one in memory.open_concerns)
    state = [memory.status, memory.version, memory.assignee_id, memory.snoozed_until, *concerns]
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]


def decide(memory: Memory, ruling: Ruling, *, actor: Actor, seen: str = "") -> Decision:
    with undoable(ruling.choice, filter(None, [memory, ruling.other]), actor=actor) as decision:
        _require_unchanged(memory, seen)
        decision.description = _apply(memory, ruling, actor)
    return decision


def decide_many(seen: dict[Memory, str], ruling: Ruling, *, actor: Actor) -> tuple[Decision, list[str]]:
    """Does what it may, and returns why it could not do the rest."""
    refusals: list[str] = []

    def succeeds(step: Callable[..., object], *arguments: object) -> bool:
        try:
            with scope.writing():
                step(*arguments)
        except Refusal as refusal:
            refusals.append(str(refusal))
            return False
        return True

    with undoable(ruling.choice, seen, actor=actor) as decision:
        # All are checked first, since deciding on one side of a pair changes the other.
        unchanged = [memory for memory, token in seen.items() if succeeds(_require_unchanged, memory, token)]
        done = sum(succeeds(_apply, memory, ruling, actor) for memory in unchanged)
        decision.description = f"{ruling.choice.label} {done} {'memory' if done == 1 else 'memories'}."
    return decision, refusals


def decide_to_correct(
    memory: Memory, arguments: Any, *, actor: Actor, version: int | None
) -> tuple[Decision, editing.Corrected]:
    with undoable("correct", [memory], actor=actor) as decision:
        corrected = editing.correct(memory, arguments, actor=actor, version=version)
        # Now, so that the item leaves the queue with the decision and comes back with its undoing.
        drift.reconcile(memory)
        decision.description = f"Corrected {memory}."
    return decision, corrected


def _apply(memory: Memory, ruling: Ruling, actor: Actor) -> str:
    if ruling.choice in ON_TWO:
        if ruling.other is None:
            raise Invalid("Name the other memory by its id.", field="other")
        old, new = (ruling.other, memory) if ruling.other_yields else (memory, ruling.other)
        ON_TWO[ruling.choice](old, new, actor=actor)
        return f"{ruling.choice.label} {old} {'into' if ruling.choice == Choice.MERGE else 'by'} {new}."
    if ruling.choice == Choice.ASSIGN:
        curating.assign(memory, ruling.assignee, actor=actor)
    else:
        ON_ONE[ruling.choice](memory, actor=actor)
    return f"{ruling.choice.label} {memory}."


def _require_unchanged(memory: Memory, seen: str) -> None:
    lookup.refresh(memory)
    if not seen or seen == seen_token(memory):
        return
    # A pair may have been settled from its other side.
    sides = [memory.pk, *memory.concerns.exclude(other=None).values_list("other", flat=True)]
    last = Event.objects.filter(memory__in=sides).exclude(action=Event.Action.HELPED).first()
    newest = max((concern.raised_at for concern in memory.open_concerns), default=None)
    if last and (newest is None or last.created_at > newest):
        raise Clash(f"Nothing was changed: {last} while you were looking.")
    raise Clash(f"Nothing was changed: there is new evidence about {memory}. Look again.")

"""The answer to "which of these no longer hold?", from a memory's writer or any later reader."""

from typing import Any

from memories.actions import access
from memories.actions.learn import Learned, Outcome, needs_approval, supersede
from memories.conflicts import pairs
from memories.models import Event, Memory
from memories.review.models import Reason
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Conflict, Invalid
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

FIELDS = ("replaces", "both_hold")
MOST = 10


def read_answer(arguments: Any) -> dict[str, list[Memory]]:
    reader = Reader(arguments)
    return {
        field: list(dict.fromkeys(_named(one, field) for one in reader.lines(field, MOST, NAME_LIMIT)))
        for field in FIELDS
    }


@scope.changing()
def settle(memory: Memory, *, replaces: list[Memory], both_hold: list[Memory], actor: Actor) -> list[str]:
    """Replacing follows the rules of `supersedes`. Returns what was done, in sentences."""
    actor.require(Role.MEMBER)
    access.refresh(memory, *replaces, *both_hold)
    _check(memory, replaces, both_hold)
    learned = Learned(memory, Outcome.KNOWN)
    for other in replaces:
        supersede(other, learned, actor)
    said = [_both_hold(memory, other, actor) for other in both_hold]
    return learned.notices + said or ["That has been recorded already."]


def _named(reference: str, field: str) -> Memory:
    if memory := access.by_id(reference):
        return memory
    raise Invalid(
        f"{field} names no memory, so nothing was done. Use the ids that you were shown.", field=field
    )


def _check(memory: Memory, replaces: list[Memory], both_hold: list[Memory]) -> None:
    if not (replaces or both_hold):
        raise Invalid("Name at least one memory in replaces or both_hold.", field="replaces")
    if not memory.is_live:
        raise Conflict(f"{memory} is {memory.status}, so it settles nothing.")
    if twice := next((other for other in replaces if other in both_hold), None):
        raise Invalid(f"{twice} is in both replaces and both_hold.", field="both_hold")
    for other in (*replaces, *both_hold):
        if other == memory or other.domain_id != memory.domain_id:
            raise Invalid(f"Name other memories of the same domain as {memory}; {other} is not one.")


def _both_hold(memory: Memory, other: Memory, actor: Actor) -> str:
    if not other.is_live:
        return f"{other} is {other.status} already."
    older, later = pairs.by_age(memory, other)
    # A conflict is for a person, unless the later one's own writer answers it and nothing is under guard.
    # Whoever has only added a tag or mended a path is not its writer.
    wrote_it = later.revisions.filter(number=later.evidence_from, author_id=actor.id).exists()
    is_writer = wrote_it and not needs_approval(older, actor)
    pairs.record_both_hold(older, later, settles_conflict=is_writer or actor.is_at_least(Role.CURATOR))
    Event.record(Event.Action.KEPT, older, actor=actor)
    if pairs.between(older, later).filter(reason=Reason.CONFLICT, closed_at=None).exists():
        return f"Noted that it and {other} both hold. They seem to conflict, so a person will still look."
    return f"It and {other} both hold."

"""The way to a memory: finding it by its id, and who may do what to it."""

import re

from memories.models import Memory, Status
from memories.review.models import with_concerns
from workspaces.errors import Denied, Missing
from workspaces.models import Domain, Role
from workspaces.tenancy.actors import Actor

ID = re.compile(r"\[?([a-z0-9]{1,12})\]?")


def by_id(reference: str) -> Memory | None:
    """Agents often copy the brackets with the id."""
    match = ID.fullmatch(reference.strip().lower())
    return with_concerns(Memory.objects.filter(short_id=match[1])).first() if match else None


def find(reference: str) -> Memory:
    memory = by_id(reference)
    if memory is None:
        raise Missing("There is no memory with that id. Use an id from a search's answer.")
    return memory


def refresh(*memories: Memory) -> None:
    """Reads them again, now that the caller holds `scope.changing()`."""
    for memory in memories:
        vars(memory).pop("fetched_concerns", None)
        try:
            memory.refresh_from_db()
        except Memory.DoesNotExist:
            raise Missing(f"{memory} has just been erased.") from None


# Who may do what to one memory. Pages ask the same questions to choose their buttons.


def is_held(domain: Domain, actor: Actor) -> bool:
    """Whether what they write there waits for a curator. It is agents, and so keys, that a domain holds."""
    return domain.holds_writes and actor.key is not None


def is_steward(memory: Memory, actor: Actor) -> bool:
    """Looks after it: a curator, its author, or whoever its review is assigned to."""
    is_theirs = actor.id in (memory.author_id, memory.assignee_id)
    return actor.is_at_least(Role.MEMBER if is_theirs else Role.CURATOR)


def may_override(memory: Memory, actor: Actor) -> bool:
    """A pinned or verified memory yields to a curator. A verified one also yields to its author in person."""
    if not memory.is_protected or actor.is_at_least(Role.CURATOR):
        return True
    return not memory.pinned and actor.key is None and actor.id == memory.author_id


def may_change(memory: Memory, actor: Actor) -> bool:
    return is_steward(memory, actor) and may_override(memory, actor)


def may_correct(memory: Memory, actor: Actor) -> bool:
    """Otherwise a correction becomes a proposal."""
    must_wait = is_held(memory.domain, actor) and not actor.is_at_least(Role.CURATOR)
    return may_change(memory, actor) and not must_wait


def may_erase(memory: Memory, actor: Actor) -> bool:
    return may_change(memory, actor) and (actor.id == memory.author_id or actor.is_at_least(Role.CURATOR))


def may_approve(memory: Memory, actor: Actor) -> bool:
    """An author may take a suggestion, unless the memory or its domain is under curators' guard."""
    is_guarded = memory.is_protected or memory.domain.holds_writes or memory.status != Status.ACTIVE
    return actor.is_at_least(Role.CURATOR) or (is_steward(memory, actor) and not is_guarded)


def require(allowed: bool, memory: Memory, actor: Actor) -> None:
    actor.require(Role.MEMBER)
    if allowed:
        return
    if is_steward(memory, actor) and memory.is_protected:
        raise Denied(
            f"{memory} is pinned or verified, so only a curator can do that. You can propose a change."
        )
    raise Denied(f"That needs a curator, or in most cases the author of {memory}. You can propose a change.")


def summary(memory: Memory, actor: Actor) -> dict[str, bool]:
    questions = {
        "look_after": is_steward,
        "change": may_change,
        "correct": may_correct,
        "erase": may_erase,
        "approve": may_approve,
    }
    return {name: question(memory, actor) for name, question in questions.items()}

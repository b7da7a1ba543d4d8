"""A reviewer's choice on one memory or many: the same actions as elsewhere, made undoable."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import TextChoices

from memories.actions import access, assess, curate, edit, learn, lifecycle, redact, settle
from memories.actions.undo import undoable
from memories.drift import anchors
from memories.models import Event, Memory
from memories.review.models import Decision, Reason
from memories.validation.reader import Reader
from workspaces.errors import Conflict, Invalid, Refusal
from workspaces.models import Role
from workspaces.seen import MovedOn, require, token
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor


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
    ACCEPT = "accept", "Accepted the verdict on"
    REDACT = "redact", "Redacted"
    HARMLESS = "harmless", "Found no secret in"


ON_ONE: dict[Choice, Callable[..., None]] = {
    Choice.KEEP: curate.keep,
    Choice.VERIFY: curate.verify,
    Choice.RETIRE: lifecycle.retire,
    Choice.REVIVE: lifecycle.revive,
    Choice.PIN: curate.pin,
    Choice.UNPIN: partial(curate.pin, pinned=False),
    Choice.APPROVE: curate.approve,
    Choice.DECLINE: curate.decline,
    Choice.SNOOZE: curate.snooze,
    Choice.FIX: edit.fix_paths,
    Choice.ACCEPT: assess.accept,
    Choice.REDACT: redact.redact,
    Choice.HARMLESS: redact.call_harmless,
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
    # For `approve` and `decline`, of several.
    proposal: UUID | None = None
    # For `decline`.
    reason: str = ""


def seen_token(memory: Memory, *, with_verdict: bool = False) -> str:
    """Stands for what a reviewer is looking at, so that a decision on something else can be refused."""
    concerns = sorted(f"{one.pk}{one.other.version if one.other else ''}" for one in memory.open_concerns)
    review = (memory.assignee_id, memory.snoozed_until, concerns)
    verdict = assess.Chore(memory).assessment if memory.queued_concerns and with_verdict else None
    return token(memory.status, memory.version, memory.domain_id, *review, *([verdict.pk] if verdict else []))


def warnings_token(memory: Memory) -> str:
    return token(*(one.reason + one.detail for one in memory.warnings))


def texts_token(*memories: Memory) -> str:
    return token(sorted((one.short_id, one.version, one.status) for one in memories))


def require_same_warnings(memory: Memory, seen: str) -> None:
    """A correction answers them, so its writer must have read them."""
    news = "this memory's warnings have changed since you began. Read them, and save again."
    require(seen, warnings_token(memory), news)


def decide(memory: Memory, ruling: Ruling, *, actor: Actor, seen: str = "") -> Decision:
    with undoable(ruling.choice, filter(None, [memory, ruling.other]), actor=actor) as decision:
        require_unchanged(memory, seen, with_verdict=ruling.choice == Choice.ACCEPT)
        decision.description = _apply(memory, ruling, actor)
    return decision


def decide_by_key(memory: Memory, arguments: Any, *, actor: Actor) -> Decision:
    reader = Reader(arguments)
    choice = Choice(reader.choice("decision", Choice.values, required=True))
    # A member's key is usually in an agent's hands, and an agent must not dismiss warnings.
    if choice != Choice.RETIRE:
        actor.require(Role.CURATOR)
    other = access.find(reference) if (reference := reader.line("other", 200)) else None
    return decide(
        memory,
        Ruling(choice, other, assignee=assignee_in(reader, actor), reason=reader.text("reason")),
        actor=actor,
    )


def assignee_in(reader: Reader, actor: Actor) -> UUID | None:
    email = reader.line("assignee", 254).lower()
    assignee = actor.workspace.memberships.filter(user__email=email).values_list("user", flat=True).first()
    if email and assignee is None:
        raise Invalid("No member has that address.", field="assignee")
    return assignee


@scope.changing()
def decide_to_erase(memory: Memory, *, actor: Actor, seen: str) -> None:
    require_unchanged(memory, seen)
    lifecycle.erase(memory, actor=actor)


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
        unchanged = [memory for memory, shown in seen.items() if succeeds(require_unchanged, memory, shown)]
        done = sum(succeeds(apply_unread, memory, ruling, actor) for memory in unchanged)
        decision.description = f"{ruling.choice.label} {done} {'memory' if done == 1 else 'memories'}."
    return decision, refusals


def decide_to_correct(
    memory: Memory, arguments: Any, *, actor: Actor, version: int | None
) -> tuple[Decision, edit.Corrected]:
    with undoable("correct", [memory], actor=actor) as decision:
        corrected = edit.correct(memory, arguments, actor=actor, version=version)
        # Now, so that the item leaves the queue with the decision and comes back with its undoing.
        anchors.reconcile(memory)
        decision.description = f"{'Proposed a change to' if corrected.is_proposal else 'Corrected'} {memory}."
    return decision, corrected


def decide_to_settle(memory: Memory, answer: dict[str, list[Memory]], *, actor: Actor, seen: str) -> Decision:
    involved = [memory, *answer["replaces"], *answer["both_hold"]]
    with undoable("settle", involved, actor=actor) as decision:
        access.refresh(*involved)
        require(seen, texts_token(*involved), "one of the two was changed while you were looking.")
        decision.description = " ".join([f"{memory}:", *settle.settle(memory, **answer, actor=actor)])
    return decision


def _apply(memory: Memory, ruling: Ruling, actor: Actor) -> str:
    if ruling.choice in ON_TWO:
        if ruling.other is None:
            raise Invalid("Name the other memory by its id.", field="other")
        old, new = (ruling.other, memory) if ruling.other_yields else (memory, ruling.other)
        ON_TWO[ruling.choice](old, new, actor=actor)
        return f"{ruling.choice.label} {old} {'into' if ruling.choice == Choice.MERGE else 'by'} {new}."
    if ruling.choice == Choice.ASSIGN:
        curate.assign(memory, ruling.assignee, actor=actor)
    elif ruling.choice == Choice.APPROVE:
        curate.approve(memory, actor=actor, proposal=ruling.proposal)
    elif ruling.choice == Choice.DECLINE:
        curate.decline(memory, actor=actor, proposal=ruling.proposal, reason=ruling.reason)
    else:
        ON_ONE[ruling.choice](memory, actor=actor)
    disputed = memory.named_by.filter(reason=Reason.CONFLICT, closed_at=None)
    if ruling.choice == Choice.VERIFY and (rivals := ", ".join(str(one.memory) for one in disputed)):
        return f"Verified {memory}. What disagrees with it keeps its warning, and is in Review: {rivals}."
    return f"{ruling.choice.label} {memory}."


def apply_unread(memory: Memory, ruling: Ruling, actor: Actor) -> None:
    """A list shows neither the other side of a conflict, nor which of several proposals would be meant."""
    proposals = sum(concern.reason == Reason.PROPOSAL for concern in memory.open_concerns)
    if ruling.choice in (Choice.APPROVE, Choice.DECLINE) and proposals > 1:
        raise Conflict(f"{memory} has {proposals} proposals. Open it to answer each.")
    if ruling.choice == Choice.ACCEPT:
        raise Conflict(f"Open {memory} to read its verdict.")
    if ruling.choice == Choice.KEEP:
        curate.keep(memory, actor=actor, with_rivals=False)
    else:
        _apply(memory, ruling, actor)


def require_unchanged(memory: Memory, seen: str, *, with_verdict: bool = False) -> None:
    access.refresh(memory)
    if not seen or seen == seen_token(memory, with_verdict=with_verdict):
        return
    # A pair may have been settled from its other side.
    sides = [memory.pk, *memory.concerns.exclude(other=None).values_list("other", flat=True)]
    last = Event.objects.filter(memory__in=sides).exclude(action=Event.Action.HELPED).first()
    newest = max((concern.raised_at for concern in memory.open_concerns), default=None)
    if last and (newest is None or last.created_at > newest):
        raise MovedOn(f"Nothing was changed: {last} while you were looking.")
    raise MovedOn(f"Nothing was changed: there is new evidence about {memory}. Look again.")


class TopicTaken(Exception):
    """By a memory whose present text the writer has not seen."""

    def __init__(self, holder: Memory, seen: str) -> None:
        self.holder, self.seen = holder, seen


def decide_to_write(arguments: Any, *, actor: Actor, seen: str) -> tuple[Decision | None, learn.Learned]:
    """A person's new text. Under a topic that is taken it is a revision, which a decision can undo."""
    holder = learn.topic_holder_for(arguments, actor)
    if holder is None:
        return None, learn.learn(arguments, actor=actor)
    if seen not in ("", now := token(holder.pk, holder.version)):
        raise TopicTaken(holder, now)
    replaced = access.by_id(arguments["supersedes"])
    with undoable("correct", filter(None, [holder, replaced]), actor=actor) as decision:
        learned = learn.learn(arguments, actor=actor)
        decision.description = f"This is the new text of {holder}. The earlier one is in its history."
    return decision, learned

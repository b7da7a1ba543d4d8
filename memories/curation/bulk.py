"""One change to many memories: the same actions as for one, in batches, with progress and undoing."""

import time
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Count, Func, IntegerField, QuerySet, Sum
from django.utils import timezone

from memories.actions import decide, edit, lifecycle, move, undo
from memories.actions.decide import Choice, Ruling
from memories.curation.models import BulkChange, SavedView
from memories.models import Memory, signature
from memories.review.models import Decision, with_concerns
from memories.validation.drafts import MOST_TAGS, NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.errors import Conflict, Invalid, Missing, Refusal
from workspaces.models import Role
from workspaces.seen import token
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

State = BulkChange.State

TAG, MOVE, ERASE = "tag", "move", "erase"
# The others need a second memory, or a look at each one.
CHOICES = [one for one in Choice if one in decide.ON_ONE and one != Choice.REDACT] + [Choice.ASSIGN]
ACTIONS = [*(choice.value for choice in CHOICES), TAG, MOVE, ERASE]
FOR_CURATORS = (Choice.VERIFY, Choice.PIN, Choice.UNPIN, MOVE)
# What a member's key may also do to one memory at a time.
FOR_MEMBERS_KEYS = (Choice.RETIRE, TAG, ERASE)
IS_SO_ALREADY: dict[str, Callable[[Memory], bool]] = {
    Choice.RETIRE: lambda memory: not memory.is_live,
    Choice.REVIVE: lambda memory: memory.is_live,
    Choice.PIN: lambda memory: memory.pinned,
    Choice.UNPIN: lambda memory: not memory.pinned,
}
# A batch holds the workspace's lock, for which other changes wait.
BATCH = 25
REFUSALS_KEPT = 100
KEPT = timedelta(days=30)


def size_and_token(memories: QuerySet[Memory]) -> tuple[int, str]:
    """The token stands for exactly these, and costs no more than counting them."""
    checksum = Sum(Func("short_id", function="hashtext", output_field=IntegerField()))
    found = memories.order_by().aggregate(count=Count("*"), checksum=checksum)
    return found["count"], token(found["count"], found["checksum"])


def own(actor: Actor) -> QuerySet[BulkChange]:
    """A key sees only what it did itself, since it may reach fewer domains than its person."""
    changes = BulkChange.objects.filter(author_id=actor.id).defer("memory_ids").order_by("-created_at")
    return changes.filter(key_id=actor.key.pk) if actor.key else changes


def find(change_id: UUID, *, actor: Actor) -> BulkChange:
    if change := own(actor).filter(pk=change_id).first():
        return change
    raise Missing("There is no such change of yours.")


@scope.changing()
def begin(
    memories: QuerySet[Memory], arguments: Any, *, actor: Actor, seen: Mapping[str, str] | None = None
) -> BulkChange:
    """`seen` has what was shown of each, by its id. One that has changed since, or gone, is left out."""
    reader = Reader(arguments)
    action = reader.choice("decision", ACTIONS, required=True)
    is_curating = action in FOR_CURATORS or (actor.key and action not in FOR_MEMBERS_KEYS)
    actor.require(Role.CURATOR if is_curating else Role.MEMBER)
    change = BulkChange(action=action, options=_options(action, reader, actor), **signature(actor))
    # Whoever goes on with it has no more rights than it began with.
    change.options["is_curator"] = actor.is_at_least(Role.CURATOR)
    if seen is not None:
        now = {one.short_id: decide.seen_token(one) for one in with_concerns(memories)}
        stale = [short_id for short_id, shown in seen.items() if shown and now.get(short_id, shown) != shown]
        for short_id in stale:
            _refuse(change, short_id, f"[{short_id}] was changed while you were looking.")
        for short_id in sorted(seen.keys() - now.keys()):
            _refuse(change, short_id, "There is no memory with that id.")
        memories, change.options["left_out"] = memories.exclude(short_id__in=stale), change.refused
    change.memory_ids = list(memories.order_by("created_at", "pk").values_list("pk", flat=True))
    change.total = len(change.memory_ids)
    change.save()
    return change


def _options(action: str, reader: Reader, actor: Actor) -> dict[str, Any]:
    if action == TAG:
        tags = {name: reader.lines(name, MOST_TAGS, NAME_LIMIT) for name in ("add", "remove")}
        if not any(tags.values()):
            raise Invalid("Name a tag to add, or one to remove.", field="add")
        return tags
    if action == MOVE:
        return {"domain": str(actor.domain(reader.line("domain", NAME_LIMIT, required=True)).pk)}
    if action == Choice.ASSIGN:
        assignee = decide.assignee_in(reader, actor)
        return {"assignee": assignee and str(assignee)}
    return {}


def advance(change: BulkChange, *, actor: Actor, seconds: float) -> None:
    """Goes on for about that long. A request and the worker may both be at it."""
    deadline, actor = time.monotonic() + seconds, actor if change.options["is_curator"] else actor.as_agent()
    while change.is_busy:
        with scope.changing():
            change.refresh_from_db()
            if change.state == State.RUNNING:
                _do_batch(change, actor)
            elif change.state == State.UNDOING:
                _undo_batch(change, actor)
            change.save(update_fields=PROGRESS)
        if time.monotonic() > deadline:
            return


PROGRESS = [
    *("state", "position", "changed", "refused", "refusals"),
    *("decision_ids", "batches_undone", "not_undone"),
]


def _do_batch(change: BulkChange, actor: Actor) -> None:
    # A move is done in a few statements, and would part a conflict whose sides fell into two batches.
    end = change.total if change.action == MOVE else min(change.position + BATCH, change.total)
    row = BulkChange.objects.filter(pk=change.pk)
    memories = Memory.objects.filter(pk__in=row.values_list(f"memory_ids__{change.position}_{end}").get()[0])
    if change.action == MOVE:
        _move(change, memories, actor)
    elif change.action == ERASE:
        _each(change, memories, actor)
    else:
        batch = list(with_concerns(memories))
        # An approval may replace another memory, and so is undone whole or not at all.
        kind = change.action if change.action == Choice.APPROVE else undo.BULK
        with undo.undoable(kind, batch, actor=actor) as decision:
            _each(change, batch, actor)
        change.decision_ids += [decision.pk] if decision.after else []
    change.position, change.state = end, State.DONE if end == change.total else State.RUNNING


def _each(change: BulkChange, memories: Iterable[Memory], actor: Actor) -> None:
    for memory in memories:
        try:
            change.changed += _apply(change, memory, actor)
        except Refusal as refusal:
            _refuse(change, memory.short_id, str(refusal))


def _apply(change: BulkChange, memory: Memory, actor: Actor) -> bool:
    """Returns whether there was anything to do. Each action is a transaction, which a refusal takes back."""
    if change.action == TAG:
        return edit.retag(memory, change.options["add"], change.options["remove"], actor=actor)
    if change.action == ERASE:
        lifecycle.erase(memory, actor=actor)
        return True
    if (is_so := IS_SO_ALREADY.get(change.action)) and is_so(memory):
        return False
    # Verifying answers a warning, whose words the list of memories does not show.
    if change.action == Choice.VERIFY and not actor.key and any(one.warns for one in memory.open_concerns):
        raise Conflict(f"{memory} has a warning. Answer it in Review.")
    assignee = change.options.get("assignee")
    decide.apply_unread(memory, Ruling(Choice(change.action), assignee=assignee and UUID(assignee)), actor)
    return True


def _move(change: BulkChange, memories: QuerySet[Memory], actor: Actor) -> None:
    target = actor.domains.get(UUID(change.options["domain"]))
    if target is None or not actor.is_at_least(Role.CURATOR):
        _refuse(change, "", "You can no longer move memories to that domain.", change.total)
        return
    plan, decision = move.decide_to_move(memories, target, actor=actor)
    change.changed, change.decision_ids = len(plan.heads), [decision.pk] if plan.heads else []
    if plan.left:
        _refuse(change, "", "That domain has their text or topic already.", plan.left)


def _refuse(change: BulkChange, short_id: str, reason: str, count: int = 1) -> None:
    change.refused += count
    if len(change.refusals) < REFUSALS_KEPT:
        change.refusals.append({"id": short_id, "reason": reason})


@scope.changing()
def begin_undoing(change: BulkChange, *, actor: Actor) -> None:
    """One that is still running stops where it is."""
    actor.require(Role.MEMBER)
    change.refresh_from_db()
    if change.action == ERASE:
        raise Conflict("Erasing cannot be undone: the text is gone.")
    if not change.can_be_undone:
        raise Conflict("That has been undone already." if change.decision_ids else "That changed nothing.")
    undo.require_undoable(Decision.objects.get(pk=change.decision_ids[0]), actor)
    change.state = State.UNDOING
    change.save(update_fields=["state"])
    for view in SavedView.objects.filter(pk__in=change.options.get("views", [])):
        if view.filters.get("tag") == change.options["add"][0]:
            view.filters["tag"] = change.options["remove"][0]
            view.save(update_fields=["filters"])


def _undo_batch(change: BulkChange, actor: Actor) -> None:
    change.batches_undone += 1
    decision = Decision.objects.get(pk=change.decision_ids[-change.batches_undone])
    take_back = partial(move.move_back if change.action == MOVE else undo.undo, actor=actor)
    try:
        change.not_undone += take_back(decision)
    except Refusal:
        change.not_undone += change.changed if change.action == MOVE else len(decision.after)
    if change.batches_undone == len(change.decision_ids):
        change.state = State.UNDONE


@scope.changing()
def abandon(change: BulkChange) -> None:
    """Its author has left, or its key is revoked."""
    change.refresh_from_db()
    if change.state == State.RUNNING:
        _refuse(change, "", "Its author no longer has access.", change.total - change.position)
    if change.is_busy:
        change.state = State.DONE if change.state == State.RUNNING else State.UNDONE
        change.save(update_fields=PROGRESS)


def forget_old() -> None:
    old = BulkChange.objects.filter(created_at__lt=timezone.now() - KEPT)
    if old.exists():
        with scope.writing():
            old.delete()


def summary(change: BulkChange) -> str:
    count = change.total if change.state == State.RUNNING else change.changed
    some = f"{count:,} {'memory' if count == 1 else 'memories'}"
    if change.state == State.RUNNING:
        return f"Working on {some}"
    if change.action == MOVE:
        target = scope.current().domains.get(UUID(change.options["domain"]))
        return f"Moved {some} to {target or 'another domain'}"
    verb = {TAG: "Retagged", ERASE: "Erased"}.get(change.action) or Choice(change.action).label
    return f"{verb} {some}"

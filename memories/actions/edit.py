"""A person's changes to what a memory says."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from memories.actions import access, revisions
from memories.drift import anchors, fix
from memories.embeddings.base import EncoderAway
from memories.embeddings.local import get_encoder
from memories.models import Event, Memory, Revision
from memories.repositories import identity
from memories.review import concerns
from memories.review.edits import still_says
from memories.review.models import UNQUEUED, Reason
from memories.search import vector_index
from memories.validation.drafts import MOST_TAGS, read_changes
from workspaces.errors import Conflict, Missing
from workspaces.models import Role
from workspaces.seen import require, token
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor


class EditedMeanwhile(Conflict):
    pass


@dataclass(frozen=True)
class Corrected:
    is_proposal: bool
    notices: list[str]


def correct(memory: Memory, arguments: Any, *, actor: Actor, version: int | None = None) -> Corrected:
    """`version` is the one that the editor started from. Without the right to correct, this proposes."""
    actor.require(Role.MEMBER)
    changes = read_changes(arguments)
    if "repo" in changes.content:
        changes.content["repo"] = identity.register(changes.content["repo"])
    with scope.changing():
        access.refresh(memory)
        if version is not None and version != memory.version:
            editor = memory.current_revision.author_name
            raise EditedMeanwhile(
                f"{editor} changed this memory meanwhile; it is at version {memory.version}."
            )
        return Corrected(_correct(memory, changes.content, actor), changes.notices)


def restore(memory: Memory, number: int, *, actor: Actor, seen: str = "") -> Corrected:
    """Brings an earlier text back as a new revision."""
    actor.require(Role.MEMBER)
    with scope.changing():
        access.refresh(memory)
        require(seen, token(memory.version), f"{memory} was changed while you were looking.")
        earlier = memory.revisions.filter(number=number).first()
        if earlier is None:
            raise Missing(f"{memory} has no revision {number}.")
        content = earlier.content | {"topic": memory.topic, "expires_on": memory.expires_on}
        if content == memory.written_content != memory.content and access.may_correct(memory, actor):
            _undo_mending(memory, content, actor)
            return Corrected(False, [])
        return Corrected(_correct(memory, content, actor), [])


def _undo_mending(memory: Memory, content: dict[str, Any], actor: Actor) -> None:
    """It is the same memory still, and those moves are not followed again."""
    revisions.make_current(memory, revisions.draft_revision(memory, content, actor=actor), same_meaning=True)
    anchors.reconcile(memory, mending=False)
    concerns.close(concerns.open_on(memory, [Reason.PATH_MOVED]), dismiss=True)
    Event.record(Event.Action.UNDONE, memory, actor=actor)


def apply_correction(memory: Memory, revision: Revision, *, actor: Actor, same_meaning: bool = False) -> None:
    # A member's key is usually an agent's, and following a moved file says nothing of the rest.
    is_check = not same_meaning and (actor.key is None or actor.is_at_least(Role.CURATOR))
    # Nor does mending a typo or adding a tag answer a warning.
    is_check &= all(one.reason in UNQUEUED for one in memory.warnings) or _is_answer(revision, memory)
    was_verified = memory.verified_at is not None
    if is_check and memory.is_expired and revision.expires_on == memory.expires_on:
        revision.expires_on = None
    revisions.make_current(memory, revision, same_meaning=same_meaning)
    if is_check:
        revisions.confirm(memory)
    # A curator who rewrites a verified memory answers for the new text; it must not lose its guard.
    if was_verified and not memory.verified_at and actor.is_at_least(Role.CURATOR):
        revisions.mark_verified(memory, actor=actor)
    transaction.on_commit(lambda: _keep_findable(memory), using=scope.database().alias, robust=True)


def _keep_findable(memory: Memory) -> None:
    """A new text has lost its vectors, and would be found only by its words until the worker came."""
    with suppress(EncoderAway):
        if not memory.vectors.exists() and (encoder := get_encoder()):
            vector_index.encode_opening(memory, encoder)


def _is_answer(revision: Revision, memory: Memory) -> bool:
    return revision.expires_on != memory.expires_on or not still_says(memory.body, revision.body)


def _correct(memory: Memory, content: dict[str, Any], actor: Actor) -> bool:
    """Returns whether it became a proposal."""
    if not memory.is_live:
        raise Conflict(f"{memory} is {memory.status}. Bring it back before you change it.")
    if memory.content | content == memory.content:
        return False
    if not access.may_correct(memory, actor):
        if not revisions.propose(memory, content, actor=actor):
            raise Conflict(revisions.DECLINED_BEFORE)
        return True
    apply_correction(memory, revisions.draft_revision(memory, content, actor=actor), actor=actor)
    Event.record(Event.Action.CORRECTED, memory, actor=actor)
    return False


@scope.changing()
def retag(memory: Memory, added: list[str], removed: list[str], *, actor: Actor) -> bool:
    """Returns whether its tags changed. Case does not tell tags apart, and a tag answers no warning."""
    access.refresh(memory)
    gone = {tag.lower() for tag in removed}
    tags = [tag for tag in memory.tags if tag.lower() not in gone or tag in added]
    for tag in added:
        tags += [tag] * (tag.lower() not in map(str.lower, tags))
    if tags == memory.tags:
        return False
    access.require(access.may_correct(memory, actor), memory, actor)
    if len(tags) > MOST_TAGS:
        raise Conflict(f"{memory} would have more than {MOST_TAGS} tags.")
    revisions.make_current(memory, revisions.draft_revision(memory, {"tags": tags}, actor=actor))
    Event.record(Event.Action.CORRECTED, memory, actor=actor)
    return True


@scope.changing()
def fix_paths(memory: Memory, *, actor: Actor) -> None:
    """Follows the moves in the text. It is still the same memory, so it keeps its trust."""
    access.refresh(memory)
    access.require(access.may_correct(memory, actor), memory, actor)
    changes = fix.fixed_content(memory)
    if not changes:
        raise Conflict(f"{memory} names no moved path that can be rewritten. Correct it by hand, or keep it.")
    revision = revisions.draft_revision(memory, changes, actor=actor)
    apply_correction(memory, revision, actor=actor, same_meaning=True)
    Event.record(Event.Action.CORRECTED, memory, actor=actor)
    anchors.reconcile(memory)

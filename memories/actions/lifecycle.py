"""Taking memories out of use, and bringing them back."""

from django.db.models import Q

from memories.actions import lookup, quota, recording, revisions, rights
from memories.actions.reacting import carry, warn_of
from memories.intake.drafts import MOST_PATHS, MOST_TAGS
from memories.models import Event, Memory, Reason, Status
from memories.models.usage import FLAGS
from memories.review import concerns, conflicts, trust
from memories.search import census, vectors
from memories.search.terms import terms
from workspaces import revocations, scope
from workspaces.actors import Actor
from workspaces.errors import Clash, Invalid
from workspaces.models import Role


@scope.changing()
def retire(memory: Memory, *, actor: Actor) -> None:
    lookup.refresh(memory)
    rights.require(rights.may_change(memory, actor), memory, actor)
    if not memory.is_live:
        raise Clash(f"{memory} is {memory.status} already.")
    revisions.take_out(memory)
    Event.record(Event.Action.RETIRED, memory, actor=actor)


@scope.changing()
@quota.checking()
def revive(memory: Memory, *, actor: Actor) -> None:
    lookup.refresh(memory)
    if not may_revive(memory, actor):
        actor.require(Role.CURATOR)
    if memory.is_live:
        raise Clash(f"{memory} is {memory.status} already.")
    if memory.successor and memory.successor.topic == memory.topic:
        memory.topic = ""
    memory.status, memory.successor = Status.ACTIVE, None
    revisions.save_for_another_look(memory)
    concerns.reopen_flags(memory)
    Event.record(Event.Action.REVIVED, memory, actor=actor)


def may_revive(memory: Memory, actor: Actor) -> bool:
    """An author takes back their own retiring, but not someone else's, nor a wait for approval."""
    if actor.is_at_least(Role.CURATOR):
        return True
    last = memory.events.exclude(action__in=[Event.Action.HELPED, Event.Action.FLAGGED]).first()
    by_them = last is not None and (last.action, last.author_id) == (Event.Action.RETIRED, actor.id)
    return by_them and rights.may_change(memory, actor) and not memory.concerns.filter(reason=Reason.PENDING)


@scope.changing()
def erase(memory: Memory, *, actor: Actor) -> None:
    """The only action that removes text: revisions, reactions, terms and vectors go with it."""
    lookup.refresh(memory)
    rights.require(rights.may_erase(memory, actor), memory, actor)
    Event.record(Event.Action.ERASED, memory, actor=actor)
    concerns.close(concerns.open_about(memory))
    recording.forget_what_found(memory)
    memory.predecessors.update(successor=memory.successor)
    # Verdicts that a merge carried to another memory stand. Their notes were about this text.
    memory.carried_away.update(note="")
    revocations.record(
        revocations.Kind.MEMORY, memory.workspace_id, id=memory.pk, using=scope.database().alias
    )
    vectors.hold_off([memory.pk])
    census.outdate([memory.domain_id])
    memory.delete()


@scope.changing()
def supersede(old: Memory, new: Memory, *, actor: Actor) -> None:
    _check_pair(old, new, actor)
    revisions.replace(old, new, actor=actor)


@scope.changing()
def merge(repeat: Memory, kept: Memory, *, actor: Actor) -> None:
    """As `supersede`, and the reactions, flags, tags and paths carry over."""
    _check_pair(repeat, kept, actor)
    # Otherwise anyone could help themselves to the trust that another's memory has earned.
    rights.require(rights.is_steward(repeat, actor), repeat, actor)
    _carry_reactions(repeat, kept, with_flags=not conflicts.disagree(repeat, kept))
    revisions.replace(repeat, kept, actor=actor, action=Event.Action.MERGED)
    labels = {
        "tags": list(dict.fromkeys(kept.tags + repeat.tags))[:MOST_TAGS],
        "paths": list(dict.fromkeys(kept.paths + repeat.paths * (repeat.repo == kept.repo)))[:MOST_PATHS],
    }
    if kept.content | labels != kept.content and rights.may_correct(kept, actor):
        revisions.make_current(kept, revisions.draft_revision(kept, labels, actor=actor))
    trust.recompute(kept)


def _check_pair(old: Memory, new: Memory, actor: Actor) -> None:
    lookup.refresh(old, new)
    actor.require(Role.MEMBER)
    rights.require(rights.may_override(old, actor), old, actor)
    if old == new or old.domain_id != new.domain_id:
        raise Invalid("Choose another memory of the same domain.")
    for memory in (old, new):
        if memory.status != Status.ACTIVE:
            raise Clash(f"{memory} is {memory.status}; both must be active.")


def _carry_reactions(source: Memory, target: Memory, *, with_flags: bool) -> None:
    """A flag is about what the source says, and is answered if the target says otherwise."""
    flagging = {concern.reaction_id for concern in concerns.open_on(source, [Reason.FLAGGED])}
    reactions = source.reactions.filter(Q(pk__in=source.present_reactions) | Q(pk__in=flagging))
    for reaction in reactions if with_flags else reactions.exclude(verdict__in=FLAGS):
        is_open_flag = reaction.pk in flagging
        if reaction.author_id == source.author_id and not is_open_flag:
            continue
        if reaction.verdict in FLAGS and _says(target, reaction.note, unlike=source):
            continue
        carry(reaction, target)
        if is_open_flag:
            warn_of(reaction)


def _says(memory: Memory, note: str, *, unlike: Memory) -> bool:
    """Whether it has all that the note puts against the other memory."""
    news = set(terms(note)) - set(terms(unlike.body))
    return bool(news) and news <= set(terms(memory.body))

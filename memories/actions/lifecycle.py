"""Taking memories out of use and bringing them back, within the workspace's limit on active ones."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Q

from memories.actions import access, revisions
from memories.actions.react import carry, warn_of
from memories.conflicts import judge, subjects
from memories.models import FLAGS, LIVE, Event, Memory, Reaction, Status
from memories.review import concerns, trust
from memories.review.models import Concern, Reason
from memories.search import corpus_stats, log, vector_index
from memories.search.terms import terms
from memories.validation.drafts import MOST_PATHS, MOST_TAGS
from workspaces import revocations
from workspaces.errors import Conflict, Invalid
from workspaces.models import NEARLY_FULL, Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

REMEDY = "a workspace owner can raise the limit under Settings, or retiring memories makes room"


# A workspace's limit on memories. It stops only growth, and costs nothing where there is none.


class LimitReached(Conflict):
    def __init__(self, limit: int) -> None:
        is_agent = scope.current().key is not None
        advice = "Trying again will not help. Tell the person you work for that" if is_agent else "Either"
        super().__init__(
            f"Nothing was stored: this would take the workspace past its limit of {limit:,} memories. "
            f"{advice} {REMEDY}. Searching, reacting and correcting still work."
        )


def count_live() -> int:
    """In every domain, also those that the actor cannot read."""
    return Memory._base_manager.filter(workspace_id=scope.workspace_id(), status__in=LIVE).count()


def check_limit(has_added: bool) -> list[str]:
    """Call it last in the transaction that added memories, which a refusal undoes. Returns notices."""
    limit = scope.current().workspace.memory_limit
    if not (has_added and limit):
        return []
    # So that each writer counts what all those before it added.
    scope.take_turn(f"quota {scope.workspace_id()}")
    used = count_live()
    if used > limit:
        raise LimitReached(limit)
    if used < limit * NEARLY_FULL:
        return []
    # No exact count: it would tell the writer of what is in restricted domains.
    how_near = "has now reached" if used == limit else "is close to"
    return [f"The workspace {how_near} its limit of {limit:,} memories; {REMEDY}."]


@contextmanager
def checking_limit() -> Iterator[None]:
    """For a change that may add memories or only trade them. It goes inside `scope.changing()`."""
    if not scope.current().workspace.memory_limit:
        yield
        return
    before = count_live()
    yield
    check_limit(count_live() > before)


@scope.changing()
def retire(memory: Memory, *, actor: Actor) -> None:
    access.refresh(memory)
    access.require(access.may_change(memory, actor), memory, actor)
    if not memory.is_live:
        raise Conflict(f"{memory} is {memory.status} already.")
    revisions.take_out(memory)
    Event.record(Event.Action.RETIRED, memory, actor=actor)


@scope.changing()
@checking_limit()
def revive(memory: Memory, *, actor: Actor) -> None:
    access.refresh(memory)
    if not may_revive(memory, actor):
        actor.require(Role.CURATOR)
    if memory.is_live:
        raise Conflict(f"{memory} is {memory.status} already.")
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
    return by_them and access.may_change(memory, actor) and not memory.concerns.filter(reason=Reason.PENDING)


@scope.changing()
def erase(memory: Memory, *, actor: Actor) -> None:
    """The only action that removes text: revisions, reactions, terms and vectors go with it."""
    access.refresh(memory)
    access.require(access.may_erase(memory, actor), memory, actor)
    erase_all([memory], actor=actor)


def erase_all(memories: list[Memory], *, actor: Actor) -> None:
    """Call it inside `scope.changing()`, with memories that were read there and that the actor may erase."""
    ids = [one.pk for one in memories]
    Event.objects.bulk_create(Event.of(Event.Action.ERASED, one, actor=actor) for one in memories)
    concerns.close(Concern.objects.filter(Q(memory__in=ids) | Q(other__in=ids), closed_at=None))
    log.forget_what_found(ids)
    for replacing in Memory.objects.filter(pk__in=ids, predecessors__isnull=False).distinct():
        replacing.refresh_from_db(fields=["successor"])
        replacing.predecessors.update(successor=replacing.successor)
    # Verdicts that a merge carried to another memory stand. Their notes were about this text.
    Reaction.objects.filter(carried_from__in=ids).update(note="")
    revocations.record_each(revocations.Kind.MEMORY, scope.workspace_id(), ids, using=scope.database().alias)
    vector_index.hold_off(ids)
    corpus_stats.outdate(list({one.domain_id for one in memories}))
    Memory.objects.filter(pk__in=ids).delete()


@scope.changing()
def supersede(old: Memory, new: Memory, *, actor: Actor) -> None:
    _check_pair(old, new, actor)
    revisions.replace(old, new, actor=actor)


@scope.changing()
def merge(repeat: Memory, kept: Memory, *, actor: Actor) -> None:
    """As `supersede`, and the reactions, flags, tags and paths carry over."""
    _check_pair(repeat, kept, actor)
    # Otherwise anyone could help themselves to the trust that another's memory has earned.
    access.require(access.is_steward(repeat, actor), repeat, actor)
    _carry_reactions(repeat, kept, with_flags=not _disagree(repeat, kept))
    revisions.replace(repeat, kept, actor=actor, action=Event.Action.MERGED)
    labels = {
        "tags": list(dict.fromkeys(kept.tags + repeat.tags))[:MOST_TAGS],
        "paths": list(dict.fromkeys(kept.paths + repeat.paths * (repeat.repo == kept.repo)))[:MOST_PATHS],
    }
    if kept.content | labels != kept.content and access.may_correct(kept, actor):
        revisions.make_current(kept, revisions.draft_revision(kept, labels, actor=actor))
    trust.recompute(kept)


def _disagree(memory: Memory, other: Memory) -> bool:
    """By their wording alone, since a person is waiting and has said that they are about one thing."""
    case = judge.compare(subjects.text_of(memory), subjects.text_of(other), likeness=1)
    return case is not None and (case.kind != judge.CONTRADICTION or bool(case.older.swaps))


def _check_pair(old: Memory, new: Memory, actor: Actor) -> None:
    access.refresh(old, new)
    actor.require(Role.MEMBER)
    access.require(access.may_override(old, actor), old, actor)
    if old == new or old.domain_id != new.domain_id:
        raise Invalid("Choose another memory of the same domain.")
    for memory in (old, new):
        if memory.status != Status.ACTIVE:
            raise Conflict(f"{memory} is {memory.status}; both must be active.")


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

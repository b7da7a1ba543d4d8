"""Brings Teamlore's own export back with its history. It writes in others' names, so it takes an admin."""

from collections import defaultdict
from datetime import datetime

from django.db.models import Q

from memories import tasks
from memories.actions import lifecycle
from memories.actions.react import warn_of
from memories.conflicts import pairs
from memories.inbox.models import Comment
from memories.models import LIVE, Event, Memory, Reaction, Revision, Status, new_short_id
from memories.review import concerns, trust
from memories.review.models import Reason
from memories.search import feedback
from memories.transfer import export_lines, sources
from memories.transfer.export_lines import Record, typed
from memories.transfer.models import SILENT, Item, Outcome
from workspaces.errors import Conflict
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

Task = Item.Task


def stage(item: Item, record: Record) -> list[str]:
    """Checks a line, and puts it into the item. Returns notices."""
    if record["type"] == "domain":
        item.task, item.payload = Task.DOMAIN, export_lines.checked_domain(record)
        return []
    if record["type"] == "ticket":
        item.task, item.payload = Task.TICKET, export_lines.checked_ticket(record)
        return export_lines.foresee_number(item)
    item.task, (item.payload, notices) = Task.RESTORE, export_lines.checked_memory(record)
    item.fingerprint = Memory(**item.payload["memory"]).make_fingerprint()
    return notices


def erased_here(short_ids: list[str]) -> set[str]:
    """An export from before an erasure does not undo it. What went with an undone import may come again."""
    endings = Event.objects.filter(
        short_id__in=short_ids, action__in=[Event.Action.ERASED, Event.Action.UNDONE]
    )
    last = dict(endings.order_by("created_at").values_list("short_id", "action"))
    return {short_id for short_id, action in last.items() if action == Event.Action.ERASED}


def foresee(items: list[Item]) -> None:
    restored = [item for item in items if item.task == Task.RESTORE]
    ids = [item.record["id"] for item in restored]
    here = Memory.objects.filter(Q(short_id__in=ids) | _live_with([item.fingerprint for item in restored]))
    for item in items:
        is_new_ticket = item.task == Task.TICKET and not export_lines.find_ticket(item)
        item.outcome = Outcome.TICKET if is_new_ticket else SILENT
    by_name = defaultdict(list)
    for memory in here:
        by_name[memory.short_id].append(memory)
        by_name[memory.fingerprint].append(memory)
    for item in restored:
        item.memory = _find_same(by_name[item.record["id"]] + by_name[item.fingerprint], item)
        item.outcome = Outcome.UNCHANGED if item.memory else Outcome.ADDED


def restore_memory(item: Item, actor: Actor) -> None:
    actor.require(Role.ADMIN)
    record = item.record
    domain = export_lines.target_domain(item, actor)
    here = Memory.objects.filter(Q(short_id=record["id"]) | _live_with([item.fingerprint]))
    if found := _find_same(list(here), item):
        item.memory, item.outcome = found, Outcome.UNCHANGED
        return
    memory = Memory(**typed(record["memory"]), domain_id=domain.pk, fingerprint=item.fingerprint)
    is_taken = Memory._base_manager.filter(workspace_id=scope.workspace_id(), short_id=record["id"]).exists()
    memory.short_id = new_short_id() if is_taken or not record["id"] else record["id"]
    holders = Memory.objects.filter(domain_id=domain.pk, topic=memory.topic, status__in=LIVE)
    if memory.topic and memory.is_live and (holder := holders.first()):
        raise Conflict(f"{holder} already has its topic.")
    memory.save(force_insert=True)
    _restore_history(memory, record)
    feedback.index_words(memory)
    Event.record(Event.Action.LEARNED, memory, actor=actor)
    item.memory, item.outcome = memory, Outcome.ADDED
    item.undo = {"left_as": _state(memory, len(record["reactions"]) + len(record.get("comments", [])))}
    links = {name: record.get(name, []) for name in ("superseded_by", "would_replace", "both_hold")}
    if any(links.values()):
        Item.objects.create(job=item.job, file=item.file, task=Task.LINK, memory=memory, payload=links)


def link(item: Item, actor: Actor) -> None:
    """Once all are there, since a successor may come later in the file."""
    memory, links = item.memory, item.record
    assert memory
    successor = follower = _named(item, memory, links["superseded_by"])
    while follower and follower != memory:
        follower = follower.successor
    if successor and not follower and not memory.is_live:
        memory.successor = successor
        memory.save(update_fields=["successor"])
    for short_id in links["would_replace"]:
        if other := _named(item, memory, short_id):
            concerns.raise_concern(
                memory, Reason.REPLACEMENT, [other.pk], other=other, detail="It would replace"
            )
    for answer in links.get("both_hold", []):
        if (other := _named(item, memory, answer["id"])) and other != memory:
            pairs.record_both_hold(other, memory, settles_conflict=answer["settles_conflict"])


def check_quota(items: list[Item]) -> None:
    """For what did not go through `learn`."""
    if any(item.outcome == Outcome.REVIVED or (item.task == Task.RESTORE and item.undo) for item in items):
        lifecycle.check_limit(True)
        tasks.nudge()


def require_untouched(item: Item, memory: Memory) -> None:
    if _state(memory, memory.reactions.count() + memory.comments.count()) != item.undo["left_as"]:
        raise Conflict("Someone has worked on it since.")


def _state(memory: Memory, remarks: int) -> str:
    verified = memory.verified_at and memory.verified_at.timestamp()
    return sources.mark([memory.version, memory.pinned, verified, remarks])


def _live_with(fingerprints: list[str]) -> Q:
    return Q(fingerprint__in=fingerprints, status__in=LIVE)


def _find_same(memories: list[Memory], item: Item) -> Memory | None:
    """The memory itself, however it has changed here since, or a live one that says the same."""
    record = item.record
    born = datetime.fromisoformat(record["memory"]["created_at"])
    chosen = scope.current().domains[item.job.domain_id].slug if item.job.is_domain_chosen else ""
    for memory in memories:
        is_same_text = memory.fingerprint == item.fingerprint
        is_itself = memory.created_at == born and (is_same_text or memory.short_id == record["id"])
        are_live = memory.is_live and record["memory"]["status"] in LIVE
        if is_itself or (is_same_text and are_live and memory.domain.slug == (chosen or record["domain"])):
            return memory
    return None


def _named(item: Item, memory: Memory, short_id: str) -> Memory | None:
    """By its id in the export, which may have been taken here."""
    restored = item.job.items.filter(task=Task.RESTORE, key=sources.mark(short_id)).values("memory")
    beside = Memory.objects.filter(domain_id=memory.domain_id)
    return beside.filter(pk__in=restored).first() if short_id else None


def _restore_history(memory: Memory, record: Record) -> None:
    own = {"memory": memory, "domain_id": memory.domain_id}
    revisions = Revision.objects.bulk_create(Revision(**typed(one), **own) for one in record["revisions"])
    for revision, said in zip(revisions, record["revisions"], strict=True):
        if revision.state == Revision.State.PROPOSED:
            data = {"fields": said["proposes"], "version": memory.version}
            detail = f"{revision.author_name} proposes a change."
            concerns.raise_concern(
                memory, Reason.PROPOSAL, [revision.pk], proposal=revision, data=data, detail=detail
            )
    for said in record["reactions"]:
        reaction = Reaction.objects.create(**typed(said) | {"revision": revisions[said["revision"]]}, **own)
        if said["flag"] and warn_of(reaction) and said["flag"] == "dismissed":
            concerns.close(memory.concerns.filter(reaction=reaction), dismiss=True)
    Comment.objects.bulk_create(Comment(**typed(one), **own) for one in record.get("comments", []))
    if memory.status == Status.PENDING:
        concerns.raise_concern(
            memory, Reason.PENDING, [], detail="Agents do not get it until a curator approves it."
        )
    if record["reactions"] or memory.verified_at:
        memory.refresh_from_db()
        trust.recompute(memory)

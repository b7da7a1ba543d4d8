"""The lines of a JSONL export: a memory, a domain and a ticket, there and back."""

import re
from datetime import UTC, date, datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Prefetch, QuerySet

from memories.conflicts import pairs
from memories.inbox.models import Comment
from memories.models import CONTENT_FIELDS, Memory, Reaction, Revision, Signed, Status, Verdict, signature
from memories.repositories.names import known_repo
from memories.review.models import Concern, Reason
from memories.teamwork.models import Entry, Link, Numbering, Priority, State, Ticket, Type
from memories.teamwork.tickets.actions import BODY_LIMIT
from memories.transfer import sources
from memories.transfer.models import SILENT, Import, Item, Outcome
from memories.transfer.sources import EMPTY
from memories.validation.drafts import FIELDS, NAME_LIMIT, NOTE_LIMIT, TITLE_LIMIT, read_draft
from memories.validation.reader import Reader
from workspaces.actions.domains import change_domain, create_domain
from workspaces.errors import Conflict, Invalid
from workspaces.models import Domain, Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

SIGNATURE_TEXT = ("author_name", "key_name", "client", "agent_model")
SOURCE = ("branch", "commit", "evidence_url", "source")
FLAG_STATES = ("open", "dismissed")
MOST_LINKS = 100
MOST_ENTRIES = 10_000
Record = dict[str, Any]

POLICY = ("description", "recheck_days", "holds_writes", "repo_patterns", "is_restricted")
LONGEST_INTERVAL = 3_650
WOULD_BE_OPENED = "Its domain was restricted, and is open here. Import it into a restricted domain."

TICKET_FIELDS = (
    *("title", "body", "priority", "state", "repo"),
    *("assignee_id", "assignee_name", "updated_at", "closed_at"),
)


# A memory's line of the export: how it is written, and how it is checked when it comes back.


def memory_record(
    memory: Memory, revisions: list[Revision], reactions: list[Reaction], concerns: list[Concern]
) -> Record:
    revisions = sorted(revisions, key=lambda one: (one.created_at, one.number or 0))
    places = {revision.pk: place for place, revision in enumerate(revisions)}
    flags = {
        one.reaction_id: "dismissed" if one.is_dismissed else "" if one.closed_at else "open"
        for one in concerns
    }
    asked = [one for one in concerns if not one.closed_at]
    replaced = [one.other for one in asked if one.other and one.reason == Reason.REPLACEMENT]
    fields = {one.proposal_id: one.data.get("fields") for one in asked}
    reactions = sorted(reactions, key=lambda one: (one.created_at, one.author_name))
    return filled(
        {"type": "memory", "id": memory.short_id, "domain": memory.domain.slug, **memory.content},
        {"status": memory.status, "superseded_by": memory.successor and memory.successor.short_id},
        {"would_replace": sorted(one.short_id for one in replaced)},
        {name: getattr(memory, name) for name in (*SOURCE, "source_date")},
        signature_of(memory),
        {name: getattr(memory, name) for name in ("written_at", "reviser_name", "evidence_from", "pinned")},
        {name: getattr(memory, name) for name in ("confirmed_at", "recheck_share")},
        {name: getattr(memory, name) for name in ("verified_at", "verifier_id", "verifier_name")},
        {"revisions": [_revision_of(one, memory, fields.get(one.pk)) for one in revisions]},
        {"reactions": [_reaction_of(one, places[one.revision_id], flags.get(one.pk)) for one in reactions]},
    )


def answer_records(memory: Memory) -> list[Record]:
    """The older memories of which someone has said that they still hold beside this one."""
    answers = pairs.answers(memory)
    return [
        filled({"id": other.short_id, "settles_conflict": pairs.settles_conflict(answers[other])})
        for other in pairs.by_age(*answers)
        if pairs.by_age(memory, other)[0] == other
    ]


def comment_record(comment: Comment) -> Record:
    return filled({"text": comment.text, "mentions": comment.mentions}, signature_of(comment))


def filled(*parts: Record) -> Record:
    """Without empty values, and fit for JSON."""
    given = {name: value for part in parts for name, value in part.items()}
    return {name: _plain(value) for name, value in given.items() if value or type(value) is int}


def signature_of(signed: Signed) -> Record:
    return {name: getattr(signed, name) for name in ("author_id", "key_id", *SIGNATURE_TEXT, "created_at")}


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else str(value) if isinstance(value, UUID) else value


def _revision_of(revision: Revision, memory: Memory, proposed: list[str] | None) -> Record:
    """With only the fields in which it differs from the memory."""
    differing = {name: _plain(one) for name, one in revision.content.items() if one != getattr(memory, name)}
    head = {"number": revision.number, "state": revision.state, "proposes": proposed}
    return filled(head, signature_of(revision)) | differing


def _reaction_of(reaction: Reaction, place: int, flag: str | None) -> Record:
    said = {"verdict": reaction.verdict, "note": reaction.note, "revision": place, "flag": flag}
    return filled(said, {"is_withdrawn": reaction.is_withdrawn}, signature_of(reaction))


class Checker(Reader):
    """An export can be edited, so it gets the limits and the redaction of any other input."""

    def short_id(self, field: str) -> str:
        found = self.line(field, 12)
        if found and not re.fullmatch(r"[a-z0-9]{4,12}", found):
            raise Invalid(f"{field} is not a memory's id.")
        return found

    def moment(self, field: str, *, required: bool = False) -> str | None:
        value = self.line(field, 40, required=required)
        try:
            moment = datetime.fromisoformat(value) if value else None
        except ValueError:
            moment = datetime.min.replace(tzinfo=UTC)
        if moment and not (moment.tzinfo and 1970 <= moment.year < 3000):
            raise Invalid(f"{field} must be a time with an offset, such as 2030-01-31T09:00:00+00:00.")
        return moment.isoformat() if moment else None

    def uuid(self, field: str) -> str | None:
        try:
            return str(UUID(str(self.arguments[field]))) if self.arguments.get(field) else None
        except ValueError:
            raise Invalid(f"{field} must be a UUID.") from None

    def flag(self, field: str) -> bool:
        return self.arguments.get(field) is True

    def entries(self, field: str) -> list["Checker"]:
        entries = self.arguments.get(field) or []
        if not isinstance(entries, list) or len(entries) > MOST_ENTRIES:
            raise Invalid(f"{field} must be a list of at most {MOST_ENTRIES:,}.")
        return [Checker(entry) for entry in entries]

    def signature(self) -> Record:
        names = {name: self.line(name, 300) for name in SIGNATURE_TEXT}
        ids = {name: self.uuid(name) for name in ("author_id", "key_id")}
        return names | ids | {"created_at": self.moment("created_at", required=True)}


def checked_memory(record: Record) -> tuple[Record, list[str]]:
    """The fields of the memory and of its rows, and notices of what was redacted."""
    reader, draft = Checker(record), read_draft(record)
    content = {name: _plain(value) for name, value in (EMPTY | draft.content).items()}
    revisions = [_checked_revision(one, content) for one in reader.entries("revisions")]
    current = [one for one in revisions if one["state"] == Revision.State.CURRENT]
    numbers = [one["number"] for one in revisions if one["number"]]
    if len(current) != 1 or not current[0]["number"] or len(set(numbers)) < len(numbers):
        raise Invalid("revisions must have one that is current, and no number twice.")
    current[0].update(content)
    share = record.get("recheck_share")
    memory = {
        **content,
        **draft.source,
        **reader.signature(),
        "status": reader.choice("status", Status.values, required=True),
        "version": current[0]["number"],
        "evidence_from": reader.count("evidence_from") or 1,
        "pinned": reader.flag("pinned"),
        "recheck_share": share if isinstance(share, int | float) and 0 < share <= 1 else 1,
        "verifier_id": reader.uuid("verifier_id"),
        "verified_at": reader.moment("verified_at"),
        "source_date": _plain(reader.day("source_date")),
        **{name: reader.moment(name, required=True) for name in ("written_at", "confirmed_at")},
        **{name: reader.line(name, 300) for name in ("reviser_name", "verifier_name")},
    }
    return {
        "id": reader.short_id("id"),
        "domain": reader.line("domain", NAME_LIMIT, required=True),
        "memory": memory,
        "revisions": revisions,
        "reactions": [_checked_reaction(one, len(revisions)) for one in reader.entries("reactions")],
        "comments": list(map(_checked_comment, reader.entries("comments"))),
        "superseded_by": reader.short_id("superseded_by"),
        "would_replace": reader.lines("would_replace", MOST_LINKS, 12),
        "both_hold": [
            {"id": one.short_id("id"), "settles_conflict": one.flag("settles_conflict")}
            for one in reader.entries("both_hold")
        ],
    }, draft.notices


def _checked_revision(reader: Checker, content: Record) -> Record:
    own = {name: _plain(read(reader)) for name, read in FIELDS.items() if name in reader.arguments}
    proposes = [name for name in reader.lines("proposes", 20, 20) if name in CONTENT_FIELDS]
    state = reader.choice("state", Revision.State.values, required=True)
    head = {"number": reader.count("number"), "state": state, "proposes": proposes}
    return content | own | reader.signature() | head


def _checked_reaction(reader: Checker, revisions: int) -> Record:
    place = reader.arguments.get("revision")
    if not isinstance(place, int) or not 0 <= place < revisions:
        raise Invalid("A reaction's revision must be a place in the list of revisions, from 0.")
    return reader.signature() | {
        "verdict": reader.choice("verdict", Verdict.values, required=True),
        "note": reader.text("note", NOTE_LIMIT),
        "is_withdrawn": reader.flag("is_withdrawn"),
        "revision": place,
        "flag": reader.choice("flag", FLAG_STATES),
    }


def _checked_comment(reader: Checker) -> Record:
    mentions = [
        {"person_id": one.uuid("person_id"), "person_name": one.line("person_name", 300, required=True)}
        for one in reader.entries("mentions")
    ]
    # Redacting it may have made it longer than what could be typed.
    return reader.signature() | {"text": reader.text("text", BODY_LIMIT, required=True), "mentions": mentions}


def typed(fields: Record) -> Record:
    """Checked fields, as their model takes them."""
    values = {name: value for name, value in fields.items() if name not in ("proposes", "flag")}
    for name, value in values.items():
        if value and name.endswith("_at"):
            values[name] = datetime.fromisoformat(value)
        elif value and name.endswith("_on"):
            values[name] = date.fromisoformat(value)
    return values


# The domains of an export. Nothing that was restricted there may become open here.


def domain_record(domain: Domain) -> Record:
    policy = {name: getattr(domain, name) for name in POLICY}
    return filled({"type": "domain", "id": domain.slug, "name": domain.name}, policy)


def checked_domain(record: Record) -> Record:
    reader = Checker(record)
    policy = {
        "description": reader.line("description", 200)[:200],
        "recheck_days": min(reader.count("recheck_days") or 90, LONGEST_INTERVAL),
        "repo_patterns": reader.text("repo_patterns", 4_000),
        **{name: reader.flag(name) for name in ("holds_writes", "is_restricted")},
    }
    slug = reader.line("id", 100, required=True)
    if not re.fullmatch(r"[\w-]{1,100}", slug):
        raise Invalid("A domain's id has only letters, digits and hyphens.")
    return {"slug": slug, "name": reader.line("name", 60, required=True)[:60], "policy": policy}


def restore_domain(item: Item, actor: Actor) -> None:
    """Makes it if it is missing. One that has memories keeps its own policy. It can be done twice."""
    if item.job.is_domain_chosen:
        return
    actor.require(Role.ADMIN)
    record, policy = item.record, item.record["policy"]
    domain = actor.workspace.domains.filter(slug=record["slug"]).first()
    if domain and domain.pk not in actor.domains:
        raise Conflict(f"The domain {domain.slug} is archived or closed to you here.")
    if policy["is_restricted"] and not (domain and domain.is_restricted):
        policy = policy | {"members": actor.workspace.memberships.filter(user=actor.user)}
    if domain is None:
        with transaction.atomic():
            # A renamed domain keeps its slug, by which agents name it.
            domain = create_domain(actor=actor, name=record["name"], **policy)
            Domain.objects.filter(pk=domain.pk).update(slug=record["slug"])
    elif not Memory.objects.filter(domain_id=domain.pk).exists():
        guards = {name: policy[name] or getattr(domain, name) for name in ("is_restricted", "holds_writes")}
        change_domain(domain, actor=actor, name=record["name"], **policy | guards)
    elif policy["is_restricted"] and not domain.is_restricted:
        raise Conflict(f"The domain {domain.slug} was restricted, and is open here. Restrict it first.")
    vars(scope.current()).pop("domains", None)


def require_restricted(job: Import, slug: str, actor: Actor) -> None:
    """For a line from a restricted domain. One that is missing or empty here will be restricted."""
    domain = next((one for one in actor.domains.values() if one.slug == slug), None)
    if job.is_domain_chosen:
        domain = actor.domains[job.domain_id]
    elif domain is None or not Memory.objects.filter(domain_id=domain.pk).exists():
        return
    if not domain.is_restricted:
        raise Invalid(WOULD_BE_OPENED)


def target_domain(item: Item, actor: Actor) -> Domain:
    if item.job.is_domain_chosen:
        return actor.domains[item.job.domain_id]
    slug = item.record["domain"]
    stated = item.job.items.filter(task=Item.Task.DOMAIN, key=sources.mark(f"domain {slug}"))
    if not stated.exclude(outcome=Outcome.REFUSED).exists():
        raise Invalid("Its domain could not be restored. Choose one for the import.")
    return actor.domain(slug)


# The tickets of an export.


def with_history(tickets: QuerySet[Ticket], exported: QuerySet[Memory]) -> QuerySet[Ticket]:
    links = Link.objects.filter(memory__in=exported).select_related("memory")
    return tickets.prefetch_related("entries", Prefetch("links", links))


def ticket_record(ticket: Ticket) -> Record:
    entries = (
        filled({"change": one.change, "comment": one.comment}, signature_of(one))
        for one in ticket.entries.all()
    )
    return filled(
        {"type": "ticket", "id": ticket.number, "domain": ticket.domain.slug, "kind": ticket.type},
        {name: getattr(ticket, name) for name in TICKET_FIELDS},
        signature_of(ticket),
        {"memories": sorted(link.memory.short_id for link in ticket.links.all()), "entries": list(entries)},
    )


def checked_ticket(record: Record) -> Record:
    reader = Checker(record)
    ticket = reader.signature() | {
        "number": reader.count("id") or 1,
        "title": reader.line("title", TITLE_LIMIT, required=True),
        "body": reader.text("body", BODY_LIMIT),
        "type": reader.choice("kind", Type.values, required=True),
        "priority": reader.choice("priority", Priority.values, required=True),
        "state": reader.choice("state", State.values, required=True),
        "repo": known_repo(reader.repo()),
        "assignee_id": reader.uuid("assignee_id"),
        "assignee_name": reader.line("assignee_name", 300),
        "updated_at": reader.moment("updated_at", required=True),
        "closed_at": reader.moment("closed_at"),
    }
    entries = [
        one.signature() | {name: one.text(name, BODY_LIMIT) for name in ("change", "comment")}
        for one in reader.entries("entries")
    ]
    domain = reader.line("domain", NAME_LIMIT, required=True)
    memories = reader.lines("memories", MOST_LINKS, 12)
    return {"ticket": ticket, "entries": entries, "domain": domain, "memories": memories}


def find_ticket(item: Item) -> Ticket | None:
    fields = item.record["ticket"]
    return Ticket.objects.filter(created_at=fields["created_at"], author_name=fields["author_name"]).first()


def foresee_number(item: Item) -> list[str]:
    last = Numbering.objects.values_list("last", flat=True).first() or 0
    if item.record["ticket"]["number"] > last or find_ticket(item):
        return []
    return [f"This workspace has given out the numbers up to T-{last}, so tickets get new ones."]


def restore_ticket(item: Item, actor: Actor) -> None:
    """It keeps its number, unless this workspace has given that out."""
    actor.require(Role.ADMIN)
    record = item.record
    if here := find_ticket(item):
        item.outcome, item.undo = SILENT, {"ticket": str(here.pk)}
        return
    ticket = Ticket(**typed(record["ticket"]), domain_id=target_domain(item, actor).pk)
    numbering, exported_as = Numbering.objects.first() or Numbering(), str(ticket)
    numbering.last = ticket.number = max(ticket.number, numbering.last + 1)
    numbering.save()
    ticket.save(force_insert=True)
    own = {"ticket": ticket, "domain_id": ticket.domain_id}
    Entry.objects.bulk_create(Entry(**typed(entry), **own) for entry in record["entries"])
    if str(ticket) != exported_as:
        Entry.objects.create(change=f"imported it; it was {exported_as}", **own, **signature(actor))
        item.file.refresh_from_db(fields=["notices", "notice_count"])
        item.file.remark(f"{exported_as} is {ticket} here.")
        item.file.save(update_fields=["notices", "notice_count"])
    restored = item.job.items.filter(task=Item.Task.RESTORE, key__in=map(sources.mark, record["memories"]))
    linked = Memory.objects.filter(pk__in=restored.values("memory"))
    Link.objects.bulk_create(Link(ticket=ticket, memory=memory) for memory in linked)
    item.outcome = Outcome.TICKET
    item.undo = {"ticket": str(ticket.pk), "updated_at": ticket.updated_at.isoformat()}


def undo_ticket(item: Item, actor: Actor) -> None:
    actor.require(Role.CURATOR)
    tickets = Ticket.objects.filter(pk=item.undo["ticket"])
    if tickets.exclude(updated_at=item.undo["updated_at"]).exists():
        raise Conflict("Someone has worked on it since.")
    tickets.delete()

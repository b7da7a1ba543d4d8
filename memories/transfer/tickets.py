"""A ticket's line of the export, there and back."""

from django.db.models import Prefetch, QuerySet

from memories.intake.drafts import NAME_LIMIT, TITLE_LIMIT
from memories.models import Memory, signature
from memories.repositories.names import known_repo
from memories.teamwork.models.tickets import Entry, Link, Numbering, Priority, State, Ticket, Type
from memories.teamwork.tickets.drafts import BODY_LIMIT
from memories.transfer import domains, marks
from memories.transfer.history import MOST_LINKS, Checker, Record, filled, signature_of, typed
from memories.transfer.models import SILENT, Item, Outcome
from workspaces.actors import Actor
from workspaces.errors import Clash
from workspaces.models import Role

FIELDS = (
    "title",
    "body",
    "priority",
    "state",
    "repo",
    "assignee_id",
    "assignee_name",
    "updated_at",
    "closed_at",
)


def with_history(tickets: QuerySet[Ticket], exported: QuerySet[Memory]) -> QuerySet[Ticket]:
    links = Link.objects.filter(memory__in=exported).select_related("memory")
    return tickets.prefetch_related("entries", Prefetch("links", links))


def record_of(ticket: Ticket) -> Record:
    entries = (
        filled({"change": one.change, "comment": one.comment}, signature_of(one))
        for one in ticket.entries.all()
    )
    return filled(
        {"type": "ticket", "id": ticket.number, "domain": ticket.domain.slug, "kind": ticket.type},
        {name: getattr(ticket, name) for name in FIELDS},
        signature_of(ticket),
        {"memories": sorted(link.memory.short_id for link in ticket.links.all()), "entries": list(entries)},
    )


def checked(record: Record) -> Record:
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
    domain, memories = (
        reader.line("domain", NAME_LIMIT, required=True),
        reader.lines("memories", MOST_LINKS, 12),
    )
    return {"ticket": ticket, "entries": entries, "domain": domain, "memories": memories}


def find_here(item: Item) -> Ticket | None:
    fields = (item.payload or {})["ticket"]
    return Ticket.objects.filter(created_at=fields["created_at"], author_name=fields["author_name"]).first()


def foresee_number(item: Item) -> list[str]:
    last = Numbering.objects.values_list("last", flat=True).first() or 0
    if (item.payload or {})["ticket"]["number"] > last or find_here(item):
        return []
    return [f"This workspace has given out the numbers up to T-{last}, so tickets get new ones."]


def restore(item: Item, actor: Actor) -> None:
    """It keeps its number, unless this workspace has given that out."""
    actor.require(Role.ADMIN)
    record = item.payload or {}
    if here := find_here(item):
        item.outcome, item.undo = SILENT, {"ticket": str(here.pk)}
        return
    ticket = Ticket(**typed(record["ticket"]), domain_id=domains.target(item, actor).pk)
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
    restored = item.job.items.filter(task=Item.Task.RESTORE, key__in=map(marks.mark, record["memories"]))
    linked = Memory.objects.filter(pk__in=restored.values("memory"))
    Link.objects.bulk_create(Link(ticket=ticket, memory=memory) for memory in linked)
    item.outcome, item.undo = (
        Outcome.TICKET,
        {"ticket": str(ticket.pk), "updated_at": ticket.updated_at.isoformat()},
    )


def undo(item: Item, actor: Actor) -> None:
    actor.require(Role.CURATOR)
    tickets = Ticket.objects.filter(pk=item.undo["ticket"])
    if tickets.exclude(updated_at=item.undo["updated_at"]).exists():
        raise Clash("Someone has worked on it since.")
    tickets.delete()

"""Everything, with its history. It says nothing of when or where it was made, so two can be compared."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from memories.models import Concern, Memory, Reaction, Revision
from memories.teamwork.models.tickets import Ticket
from memories.transfer import domains, history, tickets
from memories.transfer.formats.batches import oldest_first
from memories.transfer.formats.selection import Selection
from memories.transfer.reading import exports
from workspaces import scope


def write(selection: Selection) -> Iterator[bytes]:
    memories, board = selection.of(Memory.objects.all()), selection.of(Ticket.objects.all())
    used = {pk for rows in (memories, board) for pk in rows.values_list("domain_id", flat=True).distinct()}
    if not selection.repo:
        # An empty domain has its policy and its restriction all the same.
        used |= {selection.domain.pk} if selection.domain else set(scope.current().domains)
    readable = sorted(scope.current().domains.values(), key=lambda domain: domain.slug)
    yield _lines([{"type": "export", "format": exports.NAME, "version": exports.VERSION}])
    yield _lines(domains.record_of(domain) for domain in readable if domain.pk in used)
    count = 0
    for batch in oldest_first(memories.prefetch_related("successor")):
        count += len(batch)
        yield _lines(_with_history(batch))
    for batch in oldest_first(tickets.with_history(board, memories), "number"):
        yield _lines(map(tickets.record_of, batch))
    yield _lines(
        [
            {"type": "end", "memories": count}
            | history.filled({"domains_left_out": selection.domains_left_out})
        ]
    )


def _with_history(batch: list[Memory]) -> Iterator[history.Record]:
    revisions = _by_memory(Revision.objects.all(), batch)
    reactions = _by_memory(Reaction.objects.all(), batch)
    concerns = _by_memory(Concern.objects.select_related("other"), batch)
    for one in batch:
        yield history.record_of(one, revisions[one.pk], reactions[one.pk], concerns[one.pk])


def _by_memory(rows: QuerySet[Any], batch: list[Memory]) -> dict[UUID, list[Any]]:
    """`prefetch_related` builds a manager for each memory, which takes most of an export's time."""
    grouped = defaultdict(list)
    for row in rows.filter(memory__in=[memory.pk for memory in batch]):
        grouped[row.memory_id].append(row)
    return grouped


def _lines(records: Iterable[history.Record]) -> bytes:
    return "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records).encode()

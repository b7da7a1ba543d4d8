"""Everything, with its history. It says nothing of when or where it was made, so two can be compared."""

import json
from collections.abc import Iterable, Iterator

from django.db.models import Prefetch

from memories.models import Concern, Memory
from memories.teamwork.models.tickets import Ticket
from memories.transfer import domains, history, tickets
from memories.transfer.formats.batches import oldest_first
from memories.transfer.formats.selection import Selection
from memories.transfer.reading import exports
from workspaces import scope


def write(selection: Selection) -> Iterator[bytes]:
    memories, board = selection.of(Memory.objects.all()), selection.of(Ticket.objects.all())
    used = {pk for rows in (memories, board) for pk in rows.values_list("domain_id", flat=True).distinct()}
    readable = sorted(scope.current().domains.values(), key=lambda domain: domain.slug)
    yield _lines([{"type": "export", "format": exports.NAME, "version": exports.VERSION}])
    yield _lines(domains.record_of(domain) for domain in readable if domain.pk in used)
    concerns = Prefetch("concerns", Concern.objects.select_related("other"))
    count = 0
    for batch in oldest_first(memories.prefetch_related("successor", "revisions", "reactions", concerns)):
        count += len(batch)
        yield _lines(map(history.record_of, batch))
    for batch in oldest_first(tickets.with_history(board, memories), "number"):
        yield _lines(map(tickets.record_of, batch))
    yield _lines([{"type": "end", "memories": count}])


def _lines(records: Iterable[history.Record]) -> bytes:
    return "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records).encode()

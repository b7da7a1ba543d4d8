"""Keeps the entries of a large file in batches, so that it is parsed once however many turns it takes."""

import json
from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from memories.transfer.models import File, Item
from memories.transfer.reading.notes import Note, OutOfUse, Overlong, Problem, Unreadable

BATCH = 500
BATCH_CHARACTERS = 1_000_000
MOST_ENTRIES = 250_000
KINDS = {kind.__name__: kind for kind in (Note, Overlong, Problem, OutOfUse)}
Batch = list[Note | Problem]


def keep_first(file: File, entries: Iterable[Note | Problem]) -> Batch:
    """Shelves all batches but the first, which for most files is the only one."""
    batches = _batches(entries)
    first = next(batches)
    for place, batch in enumerate(batches):
        # As one string: a jsonb value cannot hold all that a JSON file can.
        packed = json.dumps([(type(entry).__name__, vars(entry)) for entry in batch])
        Item.objects.create(job_id=file.job_id, file=file, task=Item.Task.READ, place=place, payload=packed)
    return first


def take_next(file: File) -> Batch:
    item = shelved(file).earliest("place")
    item.delete()
    return [KINDS[kind](**fields) for kind, fields in json.loads(str(item.payload))]


def shelved(file: File) -> QuerySet[Item]:
    return Item.objects.filter(job_id=file.job_id, is_done=False, task=Item.Task.READ, file=file)


def _batches(entries: Iterable[Note | Problem]) -> Iterator[Batch]:
    batch: Batch = []
    characters = 0
    for number, entry in enumerate(entries, 1):
        if number > MOST_ENTRIES:
            raise Unreadable(f"It has more than {MOST_ENTRIES:,} entries. Split it.")
        if len(batch) == BATCH or characters > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append(entry)
        characters += len(entry.lesson["body"]) if isinstance(entry, Overlong) else 0
    yield batch

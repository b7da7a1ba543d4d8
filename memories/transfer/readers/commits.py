"""What `lore` has made of a commit, or an agent of something that `lore harvest` gave it."""

from memories.client.notes import files
from memories.transfer.readers import json_files
from memories.transfer.readers.notes import Hollow, Note, Reading, Source, Unreadable

FIELDS = ("title", "body", "why", "kind", "paths", "commit", "evidence_url")
COMMIT, HARVEST = "Commit", "Harvest"


def is_one(path: str) -> bool:
    return files.is_commit(path) or path.startswith(files.HARVEST)


def read(source: Source) -> Reading:
    records = json_files.parse(source.text)
    if not (isinstance(records, list) and all(isinstance(record, dict) for record in records)):
        raise Unreadable("It is not a list of memories.")
    if not records:
        raise Hollow("Nothing in it is worth keeping.")
    notes = [
        # With a `where`, it is never taken for another's new wording.
        Note(f"{source.path} {place}", {name: record.get(name, "") for name in FIELDS}, f"Memory {place}")
        for place, record in enumerate(records, 1)
    ]
    return Reading(COMMIT if files.is_commit(source.path) else HARVEST, notes)

"""Reads an import's files into items: checked, redacted, and ready to be shown or applied."""

import json
import time
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

from memories.client.sketch import LARGEST_FILE, sketch
from memories.models import LIVE, Memory, Status
from memories.repositories import names
from memories.transfer import export_lines, restore, rows, sources, uploads
from memories.transfer.models import SILENT, File, Import, Item
from memories.transfer.readers import json_files, read_file, records
from memories.transfer.readers.notes import Foreign, Hollow, Note, OutOfUse, Overlong, Problem, Unreadable
from memories.validation.drafts import read_draft
from memories.validation.reader import make_visible
from memories.validation.secrets import redact
from workspaces.errors import Invalid
from workspaces.models import Domain, Role
from workspaces.tenancy import scope

BATCH = 500
BATCH_CHARACTERS = 1_000_000
MOST_ENTRIES = 250_000
KINDS = {kind.__name__: kind for kind in (Note, Overlong, Problem, OutOfUse)}
Batch = list[Note | Problem]

FILES_AT_ONCE = 500
WITHOUT_HISTORY = (
    "Only an admin restores history. The active memories come in as yours, without verification, pins, "
    "reactions or tickets."
)


def first_batch(file: File, entries: Iterable[Note | Problem]) -> Batch:
    """Stores the other batches, so that a large file is parsed once however many turns it takes."""
    batches = _batches(entries)
    first = next(batches)
    for place, batch in enumerate(batches):
        # As one string: a jsonb value cannot hold all that a JSON file can.
        packed = json.dumps([(type(entry).__name__, vars(entry)) for entry in batch])
        Item.objects.create(job_id=file.job_id, file=file, task=Item.Task.READ, place=place, payload=packed)
    return first


def next_batch(file: File) -> Batch:
    item = stored_batches(file).earliest("place")
    item.delete()
    return [KINDS[kind](*fields.values()) for kind, fields in json.loads(str(item.payload))]


def stored_batches(file: File) -> QuerySet[Item]:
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
        characters += len(entry.fields["body"]) if isinstance(entry, Overlong) else 0
    yield batch


def read_some(job: Import, deadline: float) -> bool:
    """Returns False once every file has been read."""
    waiting = job.files.filter(state=File.State.WAITING).defer("data")
    given = set(job.files.exclude(state=File.State.GONE).values_list("path", flat=True))
    file = None
    for pk in waiting.values_list("pk", flat=True)[:FILES_AT_ONCE]:
        file = waiting.get(pk=pk)
        _read(job, file, given)
        if time.monotonic() > deadline:
            break
    return file is not None


def _read(job: Import, file: File, given: set[str]) -> None:
    """One batch of its entries."""
    try:
        data = uploads.load(file)
        batch = next_batch(file) if data is None else _open(job, file, data, given)
        _Stager(job, file).take(batch)
        if not stored_batches(file).exists():
            file.state = File.State.READ if file.found or not file.problem_count else File.State.FAILED
            # A filtered export leaves out much that is still true.
            file.is_whole = not file.problem_count and file.format != json_files.FORMAT
    except (Hollow, Unreadable) as error:
        file.items.all().delete()
        file.state = File.State.SKIPPED if isinstance(error, Hollow | Foreign) else File.State.FAILED
        file.found, file.reason, file.is_whole = 0, redact(str(error))[0], isinstance(error, Hollow)
    job.steps_done += 1
    file.data = None
    file.save()


def _open(job: Import, file: File, data: bytes, given: set[str]) -> Batch:
    reading = read_file(file.path, data, given)
    file.format, file.sketch = reading.format, sketch(data) if len(data) <= LARGEST_FILE else ""
    file.remark(*map(_cleaned, reading.notices))
    first = first_batch(file, reading.entries)
    job.steps += stored_batches(file).count()
    return first


def _cleaned(text: str) -> str:
    return redact(make_visible(text))[0]


class _Stager:
    def __init__(self, job: Import, file: File) -> None:
        self.job, self.file, self.actor = job, file, scope.current()
        # Teamlore's own exports name each repository, so there a memory without one has none.
        self.is_export = file.format in (json_files.FORMAT, json_files.MARKDOWN, json_files.CSV)
        self.repos = {"": "" if self.is_export else job.repo}

    def take(self, batch: Batch) -> None:
        entries = records.fitted(self._without_ended(batch) if self.is_export else batch)
        rows.store([item for entry in entries if (item := self._item(entry))])

    def _without_ended(self, batch: Batch) -> Iterator[Note | Problem]:
        """Teamlore's exports have ids, by which a memory is known that has been taken out of use since."""
        ids = [make_visible(entry.key) for entry in batch if isinstance(entry, Note)]
        ended = dict.fromkeys(restore.erased_here(ids), "erased")
        # With its history it is recognised later, and left as it is.
        if not (self.file.format == json_files.FORMAT and self.actor.is_at_least(Role.ADMIN)):
            here = Memory.objects.filter(short_id__in=ids).exclude(status__in=LIVE)
            ended |= here.values_list("short_id", "status")
        for entry in batch:
            if isinstance(entry, Note) and entry.key in ended:
                yield OutOfUse(entry.where, f"[{entry.key}] is {ended[entry.key]} here, and stays so.")
            else:
                yield entry

    def _item(self, entry: Note | Problem) -> Item | None:
        self.file.position += 1
        if isinstance(entry, OutOfUse):
            self.file.remark(_cleaned(f"{entry.where}: {entry.cause}".removeprefix(": ")))
            done = {"task": Item.Task.OUT_OF_USE, "outcome": SILENT, "is_done": True}
            return Item(job=self.job, file=self.file, key=sources.mark(entry.key), **done)
        if isinstance(entry, Problem):
            self.file.complain(entry.where, _cleaned(entry.cause))
            return None
        item = Item(job=self.job, file=self.file, place=self.file.position, key=sources.mark(entry.key))
        item.where = entry.where
        try:
            if entry.history and self.actor.is_at_least(Role.ADMIN):
                self.job.is_mixed = True
                if entry.was_restricted:
                    export_lines.require_restricted(self.job, str(entry.history.get("domain")), self.actor)
                self.file.remark(*restore.stage(item, entry.history))
            elif entry.history and (not entry.fields or entry.history.get("status") != Status.ACTIVE):
                self.file.remark(WITHOUT_HISTORY)
                return None
            else:
                self._stage_note(item, entry)
        except Invalid as refusal:
            self.file.complain(entry.where or f"Section {self.file.position}", str(refusal))
            return None
        self.file.found += item.task in (Item.Task.NOTE, Item.Task.RESTORE)
        return item

    def _stage_note(self, item: Item, note: Note) -> None:
        draft = read_draft(note.fields)
        self.file.remark(*draft.notices, *([WITHOUT_HISTORY] if note.history else []))
        repo = draft.content.get("repo", "")
        if repo not in self.repos:
            self.repos[repo] = names.known_repo(repo) or self.job.repo
        fields: dict[str, Any] = sources.content_of(draft.content | {"repo": self.repos[repo]})
        fields["expires_on"] = fields["expires_on"] and fields["expires_on"].isoformat()
        item.task, item.digest = Item.Task.NOTE, sources.mark([fields, note.successor is None])
        item.fingerprint, item.gist = sources.fingerprint_of(fields), sources.gist_of(fields)
        fields |= {name: value for name, value in draft.source.items() if value}
        domain = self._domain(draft.domain, repo and fields["repo"])
        is_restricted_here = any(
            one.is_restricted and one.slug == draft.domain for one in self.actor.domains.values()
        )
        if (note.was_restricted or is_restricted_here) and not domain.is_restricted:
            raise Invalid(export_lines.WOULD_BE_OPENED)
        fields |= {"source": self.file.path, "domain": domain.slug}
        # The key is the one that stored imports already have.
        item.payload = {"lesson": fields, "successor": note.successor}

    def _domain(self, named: str, own_repo: str) -> Domain:
        domain = self.actor.domains[self.job.domain_id]
        if named and not self.job.is_domain_chosen:
            try:
                domain = self.actor.domain(named)
            except Invalid:
                raise Invalid("Its domain is not one of yours here. Choose one for the import.") from None
        elif own_repo and not self.job.is_domain_chosen:
            domain = self.actor.domain_to_write(own_repo)
        self.job.is_mixed |= domain.pk != self.job.domain_id
        return domain

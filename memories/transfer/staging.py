"""Reads an import's files into items: checked, redacted, and ready to be shown or applied."""

import time
from collections.abc import Iterator
from typing import Any

from memories.actions import lookup
from memories.client.sketch import LARGEST_FILE, sketch
from memories.intake.characters import make_visible
from memories.intake.drafts import read_draft
from memories.intake.secrets import redact
from memories.models import Memory, Status
from memories.models.memory import LIVE
from memories.transfer import contents, domains, marks, restoring, shelving
from memories.transfer.models import SILENT, File, Import, Item
from memories.transfer.reading import exports, read_file, records
from memories.transfer.reading.notes import Foreign, Hollow, Note, OutOfUse, Problem, Unreadable
from workspaces import scope
from workspaces.errors import Invalid
from workspaces.models import Domain, Role

FILES_AT_ONCE = 500
WITHOUT_HISTORY = (
    "Only an admin restores history. The active memories come in as yours, without verification, pins, "
    "reactions or tickets."
)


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
        data = contents.load(file)
        batch = shelving.take_next(file) if data is None else _open(job, file, data, given)
        _Stager(job, file).take(batch)
        if not shelving.shelved(file).exists():
            file.state = File.State.READ if file.found or not file.problem_count else File.State.FAILED
            # A filtered export leaves out much that is still true.
            file.is_whole = not file.problem_count and file.format != exports.FORMAT
    except (Hollow, Unreadable) as error:
        file.items.all().delete()
        file.state = File.State.SKIPPED if isinstance(error, Hollow | Foreign) else File.State.FAILED
        file.found, file.reason, file.is_whole = 0, redact(str(error))[0], isinstance(error, Hollow)
    job.steps_done += 1
    file.data = None
    file.save()


def _open(job: Import, file: File, data: bytes, given: set[str]) -> shelving.Batch:
    reading = read_file(file.path, data, given)
    file.format, file.sketch = reading.format, sketch(data) if len(data) <= LARGEST_FILE else ""
    file.remark(*(redact(make_visible(notice))[0] for notice in reading.notices))
    first = shelving.keep_first(file, reading.entries)
    job.steps += shelving.shelved(file).count()
    return first


class _Stager:
    def __init__(self, job: Import, file: File) -> None:
        self.job, self.file, self.actor = job, file, scope.current()
        # Teamlore's own exports name each repository, so there a memory without one has none.
        self.is_export = file.format in (exports.FORMAT, exports.MARKDOWN, exports.CSV)
        self.repos = {"": "" if self.is_export else job.repo}

    def take(self, batch: shelving.Batch) -> None:
        entries = records.fitted(self._without_ended(batch) if self.is_export else batch)
        Item.objects.bulk_create([item for entry in entries if (item := self._item(entry))])

    def _without_ended(self, batch: shelving.Batch) -> Iterator[Note | Problem]:
        """Teamlore's exports have ids, by which a memory is known that has been taken out of use since."""
        ids = [make_visible(entry.key) for entry in batch if isinstance(entry, Note)]
        ended = dict.fromkeys(restoring.erased_here(ids), "erased")
        # With its history it is recognised later, and left as it is.
        if not (self.file.format == exports.FORMAT and self.actor.is_at_least(Role.ADMIN)):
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
            self.file.remark(redact(make_visible(f"{entry.where}: {entry.cause}".removeprefix(": ")))[0])
            done = {"task": Item.Task.OUT_OF_USE, "outcome": SILENT, "is_done": True}
            return Item(job=self.job, file=self.file, key=marks.mark(entry.key), **done)
        if isinstance(entry, Problem):
            self.file.complain(entry.where, redact(make_visible(entry.cause))[0])
            return None
        item = Item(job=self.job, file=self.file, place=self.file.position, key=marks.mark(entry.key))
        item.where = entry.where
        try:
            if entry.history and self.actor.is_at_least(Role.ADMIN):
                self.job.is_mixed = True
                if entry.was_restricted:
                    domains.require_restricted(self.job, str(entry.history.get("domain")), self.actor)
                self.file.remark(*restoring.stage(item, entry.history))
            elif entry.history and (not entry.lesson or entry.history.get("status") != Status.ACTIVE):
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
        draft = read_draft(note.lesson)
        self.file.remark(*draft.notices, *([WITHOUT_HISTORY] if note.history else []))
        repo = draft.content.get("repo", "")
        if repo not in self.repos:
            self.repos[repo] = lookup.known_repo(repo) or self.job.repo
        lesson: dict[str, Any] = marks.content_of(draft.content | {"repo": self.repos[repo]})
        lesson["expires_on"] = lesson["expires_on"] and lesson["expires_on"].isoformat()
        item.task, item.digest = Item.Task.NOTE, marks.mark([lesson, note.successor is None])
        item.fingerprint, item.gist = Memory(**lesson).make_fingerprint(), marks.gist_of(lesson)
        lesson |= {name: value for name, value in draft.source.items() if value}
        domain = self._domain(draft.domain, repo and lesson["repo"])
        is_restricted_here = any(
            one.is_restricted and one.slug == draft.domain for one in self.actor.domains.values()
        )
        if (note.was_restricted or is_restricted_here) and not domain.is_restricted:
            raise Invalid(domains.WOULD_BE_OPENED)
        lesson |= {"source": self.file.path, "domain": domain.slug}
        item.payload = {"lesson": lesson, "successor": note.successor}

    def _domain(self, named: str, own_repo: str) -> Domain:
        domain = self.actor.domains[self.job.domain_id]
        if named and not self.job.is_domain_chosen:
            try:
                domain = self.actor.domain(named)
            except Invalid:
                raise Invalid("Its domain is not one of yours here. Choose one for the import.") from None
        elif own_repo and not self.job.is_domain_chosen:
            domain = self.actor.domain_for(own_repo)
        self.job.is_mixed |= domain.pk != self.job.domain_id
        return domain

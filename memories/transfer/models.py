"""Imports, and where each imported memory came from. Text stays here only until it has been applied."""

from typing import Any

from django.db import models
from django.urls import reverse

from memories.client.notes.files import HARVEST
from memories.models import Memory, Signed
from workspaces.tenancy import scope


class Outcome(models.TextChoices):
    ADDED = "added", "New"
    HELD = "held", "Held for approval"
    CHANGED = "changed"
    PROPOSED = "proposed", "Change proposed"
    REVIVED = "revived", "Brought back"
    SUPERSEDED = "superseded"
    RETIRED = "retired"
    FLAGGED = "flagged", "Flagged as outdated"
    LEFT = "left", "Left alone"
    UNCHANGED = "unchanged"
    REFUSED = "refused"
    TICKET = "tickets", "Tickets"


# Stands for an outcome where an item is nothing to report, such as a domain.
SILENT = "silent"


class Import(scope.InDomain, Signed):
    class State(models.TextChoices):
        READING = "reading"
        PREVIEW = "preview", "Awaits your go-ahead"
        IMPORTING = "importing"
        DONE = "done"
        FAILED = "failed", "Stopped"
        UNDOING = "undoing"
        UNDONE = "undone"

    state = models.CharField(max_length=10, choices=State, default=State.READING)
    name = models.TextField()
    repo = models.TextField(blank=True)
    # Stands for a folder on the client's machine.
    folder = models.CharField(max_length=64, blank=True)
    # The repository's folders that it took whole. While it stands, a sync brings their new files.
    folders = models.JSONField(default=list)
    is_domain_chosen = models.BooleanField(default=False)
    # Some of it is meant for other domains, so only its author may see it.
    is_mixed = models.BooleanField(default=False)
    wants_preview = models.BooleanField(default=False)
    # A hash of what its preview showed, which is all that it may do.
    plan = models.CharField(max_length=32, blank=True)
    # It was told to go ahead, found that it would do something else, and shows that instead.
    has_moved_on = models.BooleanField(default=False)
    # Its items are to be matched afresh, since what they were matched with may have changed.
    is_stale = models.BooleanField(default=False)
    # The first of the files in a zip that could hold memories and were not read.
    left_out = models.JSONField(default=list)
    left_out_count = models.PositiveIntegerField(default=0)

    # By outcome: foreseen in a preview, and counted afresh once it starts.
    counts = models.JSONField(default=dict)
    steps = models.PositiveIntegerField(default=0)
    steps_done = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    started_at = models.DateTimeField(null=True)
    moved_at = models.DateTimeField(auto_now=True)
    # The signature of whoever undoes it, and how many memories had changed too much for that.
    undoer = models.JSONField(null=True)
    not_undone = models.PositiveIntegerField(default=0)
    # How many undoing left, because another import says the same.
    still_imported = models.PositiveIntegerField(default=0)

    def get_absolute_url(self) -> str:
        return reverse("import", args=[scope.current().workspace.slug, self.pk])

    @property
    def is_harvest(self) -> bool:
        return self.folder == HARVEST

    @property
    def is_busy(self) -> bool:
        return self.state in BUSY

    @property
    def progress(self) -> float:
        """Of the present state, from 0 to 1."""
        return min(self.steps_done / (self.steps or 1), 1) if self.is_busy else 1

    @property
    def tally(self) -> list[tuple[Outcome, int]]:
        return [(outcome, self.counts[outcome]) for outcome in Outcome if self.counts.get(outcome)]

    @property
    def has_effect(self) -> bool:
        return any(self.counts.get(outcome) for outcome in EFFECTS)

    @property
    def can_be_undone(self) -> bool:
        is_over = self.state in (self.State.DONE, self.State.FAILED)
        return self.state == self.State.IMPORTING or (is_over and self.has_effect)

    @property
    def shelf(self) -> str:
        """Within it, a path names one file. Two people's CLAUDE.md of no repository are two files."""
        return self.repo or f"{self.author_id} {self.folder}"

    @property
    def origins(self) -> "models.QuerySet[Origin]":
        """All that its files could have been before."""
        return Origin.objects.filter(shelf=self.shelf, domain_id=self.domain_id)

    @property
    def siblings(self) -> "models.QuerySet[Import]":
        """The other imports that work on the same origins."""
        others = Import.objects.filter(repo=self.repo, domain_id=self.domain_id).exclude(pk=self.pk)
        return others if self.repo else others.filter(author_id=self.author_id, folder=self.folder)


BUSY = (Import.State.READING, Import.State.IMPORTING, Import.State.UNDOING)
EFFECTS = [one for one in Outcome if one not in (Outcome.LEFT, Outcome.UNCHANGED, Outcome.REFUSED)]


class File(scope.Regional):
    class State(models.TextChoices):
        WAITING = "waiting"
        READ = "read"
        SKIPPED = "skipped"
        FAILED = "failed"
        GONE = "gone"

    job = models.ForeignKey(Import, models.CASCADE, related_name="files")
    path = models.TextField()
    is_tracked = models.BooleanField(default=False)
    # Only a client knows it.
    changed_on = models.DateField(null=True)
    # Of a file that is gone, the path that it has now.
    moved_to = models.TextField(blank=True)
    data = models.BinaryField(null=True)
    sketch = models.TextField(blank=True)
    # How many entries have been read.
    position = models.PositiveIntegerField(default=0)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    format = models.TextField(blank=True)
    found = models.PositiveIntegerField(default=0)
    # Why it was skipped or failed.
    reason = models.TextField(blank=True)
    problems = models.JSONField(default=list)
    problem_count = models.PositiveIntegerField(default=0)
    notices = models.JSONField(default=list)
    notice_count = models.PositiveIntegerField(default=0)
    # All that it says is known, so whatever else came from it has been removed.
    is_whole = models.BooleanField(default=False)

    MOST_PROBLEMS = 20
    MOST_NOTICES = 100

    class Meta:
        ordering = ["path"]

    def complain(self, where: str, cause: str) -> None:
        self.problems = [*self.problems, f"{where}: {cause}" if where else cause][: self.MOST_PROBLEMS]
        self.problem_count += 1

    def remark(self, *notices: str) -> None:
        new = [notice for notice in dict.fromkeys(notices) if notice not in self.notices]
        self.notices = [*self.notices, *new][: self.MOST_NOTICES]
        self.notice_count += len(new)


class Origin(scope.InDomain):
    """Ties a section or a row to its memory from one import to the next. It holds hashes, and no text."""

    shelf = models.TextField()
    path = models.TextField()
    folder = models.CharField(max_length=64, blank=True)
    is_tracked = models.BooleanField(default=False)
    # Of the whole file, by which a client finds it again under another name.
    sketch = models.TextField(blank=True)
    # It outlives an erased memory, so that the next import does not bring that back.
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="origins")

    # As the file last had them: its headings or id, all of it, its body, and each field.
    key = models.CharField(max_length=32, db_index=True)
    digest = models.CharField(max_length=32, db_index=True)
    gist = models.CharField(max_length=32, db_index=True)
    marks = models.JSONField()

    is_gone = models.BooleanField(default=False)
    # When an import took the memory out of use. Only then may another bring it back.
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(name="origin_by_path", fields=["workspace_id", "path", "shelf"])]


class Item(scope.Regional):
    """One thing for an import to do, and afterwards what it takes to undo that."""

    class Task(models.IntegerChoices):
        """In the order in which they are done."""

        # A batch of a large file's entries, which will become items.
        READ = 0
        DOMAIN = 1
        RESTORE = 2
        NOTE = 3
        LINK = 4
        END = 5
        REMOVE = 6
        TICKET = 7
        # A row that says that it no longer holds. What it became before is to be removed.
        OUT_OF_USE = 8

    job = models.ForeignKey(Import, models.CASCADE, related_name="items", db_index=False)
    file = models.ForeignKey(File, models.CASCADE, related_name="items")
    task = models.PositiveSmallIntegerField(choices=Task)
    # Below zero for one that it took over from an earlier import, when that was undone.
    place = models.IntegerField(default=0)
    where = models.TextField(blank=True)
    key = models.CharField(max_length=32, blank=True, db_index=True)
    digest = models.CharField(max_length=32, blank=True)
    gist = models.CharField(max_length=32, blank=True, db_index=True)
    fingerprint = models.CharField(max_length=64, blank=True, db_index=True)
    # Emptied once it is done. Until then, erasing the memory that it matches takes it along.
    payload = models.JSONField(null=True)
    memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+")
    origin = models.ForeignKey(Origin, models.SET_NULL, null=True, related_name="+")

    # Empty until it has been matched with what is there.
    outcome = models.CharField(max_length=12, choices=Outcome, blank=True)
    reason = models.TextField(blank=True)
    is_done = models.BooleanField(default=False)
    undo = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(name="item_by_turn", fields=["job", "is_done", "task", "place"]),
            models.Index(name="item_by_outcome", fields=["job", "outcome", "place"]),
        ]

    @property
    def record(self) -> dict[str, Any]:
        return self.payload or {}

    @property
    def wording(self) -> dict[str, Any]:
        return self.record["lesson"]

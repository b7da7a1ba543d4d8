"""A repository's main branch, and what memories have to do with it."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from memories.models import Memory, Signed
from memories.repositories.models import Repository
from workspaces.tenancy import scope


class Entry(scope.Regional):
    """A file, or a folder if the path ends in a slash. One that is gone stays, to say where it went."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="entries", db_index=False)
    path = models.TextField()
    # The last part of the path, folded: all that every way of writing a path has in common.
    name = models.TextField()
    blob = models.CharField(max_length=64, blank=True)
    sketch = models.TextField(blank=True)
    # The date of the last push that touched it, which a push delivered late must not undo.
    pushed_at = models.DateTimeField(null=True)

    gone_at = models.DateTimeField(null=True)
    gone_in = models.CharField(max_length=64, blank=True)
    moved_to = models.TextField(blank=True)
    # Where it went was judged by names alone.
    is_guess = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_entry_a_path", fields=["repository", "name", "path"])
        ]

    def __str__(self) -> str:
        return self.path


class Anchor(scope.InDomain):
    """A path that a memory names, and that the repository has or had."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="anchors", db_index=False)
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="anchors")
    path = models.TextField()
    # How the memory writes it. A bare name keeps its meaning when a namesake arrives.
    spellings = ArrayField(models.TextField(), default=list)

    # The file as it was when the memory was last confirmed, which rewrites are measured from.
    confirmed_at = models.DateTimeField(null=True)
    blob = models.CharField(max_length=64, blank=True)
    sketch = models.TextField(blank=True)

    class Meta:
        ordering = ["path"]
        constraints = [models.UniqueConstraint(name="one_anchor_a_path", fields=["memory", "path"])]
        indexes = [models.Index(name="anchor_by_path", fields=["repository", "path"])]

    def __str__(self) -> str:
        return self.path


class NameAnchor(scope.InDomain):
    """What a memory may mean as a name of the code, and what `lore sync` has found of it."""

    class State(models.TextChoices):
        NEW = "new"
        ABSENT = "absent"
        PRESENT = "present"
        GONE = "gone"

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="name_anchors", db_index=False)
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="name_anchors")
    kind = models.CharField(max_length=8)
    name = models.TextField()
    state = models.CharField(max_length=8, choices=State, default=State.NEW)
    # The commit of which that state holds. For a new one, the commit that its writer knew.
    since = models.CharField(max_length=64, blank=True)
    # A file that has it, and the few that define it.
    witness = models.TextField(blank=True)
    files = ArrayField(models.TextField(), default=list)
    # Empty where the clone had no history to find it in.
    gone_in = models.CharField(max_length=64, blank=True)
    new_name = models.TextField(blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(name="one_anchor_a_name", fields=["memory", "kind", "name"])]
        indexes = [GinIndex(name="name_by_file", fields=["files"], condition=~models.Q(files=[]))]

    def __str__(self) -> str:
        return self.name


class BranchWork(scope.InDomain):
    """What has become of the side branch on which a memory was written."""

    class State(models.TextChoices):
        OPEN = "open"
        MERGED = "merged"
        DELETED = "deleted"
        # Its pull request was.
        CLOSED = "closed"

    memory = models.OneToOneField(Memory, models.CASCADE, related_name="branch_work")
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    # Which of the memory's texts the rest is about.
    evidence_from = models.PositiveIntegerField(default=0)
    # A clone has seen the branch change what the memory names.
    is_subject = models.BooleanField(default=False)
    # Until one does: files that the memory names and the branch seems to change, with their blobs on main.
    expected = models.JSONField(default=dict)
    # What a clone needs to recognise the work on main once the branch is gone; see `client/branches.py`.
    trace = models.JSONField(default=dict)
    active_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.state


class Assessment(scope.InDomain, Signed):
    """What someone's agent concluded about a memory from the code. A person has yet to accept it."""

    class Verdict(models.TextChoices):
        HOLDS = "holds", "It still holds"
        CORRECT = "correct", "It needs this correction"
        OBSOLETE = "obsolete", "It no longer applies"
        REPLACED = "replaced", "The other one replaces it"
        REPLACES = "replaces", "It replaces the other one"
        UNSURE = "unsure", "The code does not settle it"

    memory = models.OneToOneField(Memory, models.CASCADE, related_name="assessment")
    other = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+")
    verdict = models.CharField(max_length=8, choices=Verdict)
    explanation = models.TextField()
    # Each as path:line, in this commit.
    evidence = ArrayField(models.TextField(), default=list)
    commit = models.CharField(max_length=64)
    # The fields that it would correct.
    changes = models.JSONField(default=dict)
    # Stands for the texts and the concerns that the agent saw. Once they differ, it is shown no more.
    seen = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.verdict

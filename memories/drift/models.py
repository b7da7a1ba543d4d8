"""The files of a repository's main branch, and those that memories name."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from memories.models import Memory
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

    def __str__(self) -> str:
        return self.path

"""What became of the work on a branch, and which runs did that work."""

from django.db import models

from memories.teamwork.models.runs import Run, Source
from workspaces import scope


class Signal(scope.Regional):
    """One piece of news about a branch. None is ever changed, so their order of arrival cannot matter."""

    repo = models.TextField()
    branch = models.TextField()
    source = models.CharField(max_length=8, choices=Source)
    # The check or the pull request. Later news under one name replaces earlier.
    name = models.TextField(blank=True)
    commit = models.CharField(max_length=64, blank=True)
    # Null for a pull request that was reopened.
    passed = models.BooleanField(null=True)
    begun_at = models.DateTimeField()
    happened_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(name="signal_by_branch", fields=["workspace_id", "repo", "branch"])]

    def __str__(self) -> str:
        return f"{self.source} {self.name}"


class Stint(scope.Regional):
    """A run's work on one branch, and its part in that branch's outcome."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="stints")
    repo = models.TextField()
    branch = models.TextField()
    since = models.DateTimeField()
    source = models.CharField(max_length=8, choices=Source, blank=True)
    passed = models.BooleanField(default=False)
    # The parts of all who share an outcome add up to one.
    part = models.FloatField(default=0)

    class Meta:
        indexes = [models.Index(name="stint_by_branch", fields=["workspace_id", "repo", "branch"])]

    def __str__(self) -> str:
        return self.branch

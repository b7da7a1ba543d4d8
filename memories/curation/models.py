"""Saved views of the list, and changes to many memories at once."""

from urllib.parse import urlencode

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse

from memories.models import Signed
from workspaces.tenancy import scope


class SavedView(scope.Regional, Signed):
    name = models.TextField()
    # The list's query parameters.
    filters = models.JSONField()
    is_shared = models.BooleanField(default=False)
    # Where its memories were when it was saved. Its words are about them, and so only for their readers.
    domain_ids = ArrayField(models.UUIDField(), default=list)

    def get_absolute_url(self) -> str:
        return f"{reverse('memories', args=[scope.current().workspace.slug])}?{urlencode(self.filters)}"


class BulkChange(scope.Regional, Signed):
    """It is done batch by batch, each with a `Decision` of its own, and undone from the last to the first."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        UNDOING = "undoing"
        UNDONE = "undone"

    action = models.CharField(max_length=12)
    options = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    # Fixed at the start, so that it changes what was chosen and nothing that matches later.
    memory_ids = ArrayField(models.UUIDField())
    total = models.PositiveIntegerField()
    position = models.PositiveIntegerField(default=0)
    changed = models.PositiveIntegerField(default=0)
    refused = models.PositiveIntegerField(default=0)
    # The first of those, as each one's id and the reason.
    refusals = models.JSONField(default=list)
    decision_ids = ArrayField(models.UUIDField(), default=list)
    batches_undone = models.PositiveIntegerField(default=0)
    # How many undoing left alone, because they had been changed since.
    not_undone = models.PositiveIntegerField(default=0)

    @property
    def is_busy(self) -> bool:
        return self.state in (self.State.RUNNING, self.State.UNDOING)

    @property
    def can_be_undone(self) -> bool:
        return bool(self.decision_ids) and self.state in (self.State.RUNNING, self.State.DONE)

    @property
    def unchanged(self) -> int:
        """Those that needed no change."""
        return max(self.position - self.changed - self.refused + self.options.get("left_out", 0), 0)

    @property
    def percent(self) -> int:
        if self.state == self.State.UNDOING:
            return 100 * self.batches_undone // len(self.decision_ids)
        return 100 * self.position // max(self.total, 1)

from django.db import models
from django.utils import timezone

from workspaces.tenancy import scope


class Gate(scope.Regional):
    """Whether this region takes a workspace's writes; without a row it does. It holds no content."""

    state = models.CharField(max_length=10)
    # It only ever rises, so a worker that fell behind cannot undo what a later step did.
    epoch = models.IntegerField()
    set_at = models.DateTimeField(default=timezone.now)

    # How far an arriving workspace has come. It is committed with the rows, so none is copied twice.
    passes_done = models.IntegerField(default=0)
    last_id = models.UUIDField(null=True)
    rows_done = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_gate_a_workspace", fields=["workspace_id"])]

    def __str__(self) -> str:
        return self.state


class HeldWebhook(scope.Regional):
    """An event from GitHub or GitLab that waits at the gate. See `relocation/webhooks.py`."""

    repository_id = models.UUIDField()
    event = models.TextField()
    body = models.BinaryField()
    received_at = models.DateTimeField(default=timezone.now)
    is_delivered = models.BooleanField(default=False)

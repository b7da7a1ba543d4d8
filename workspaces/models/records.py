from django.db import models
from django.utils import timezone

from workspaces.models.tenants import Identified, Workspace


class AuditEntry(Identified):
    """Names are kept as text, so that an entry outlives the people and things in it."""

    # None for the operator's acts on the installation as a whole.
    workspace = models.ForeignKey(Workspace, models.CASCADE, null=True, related_name="audit")
    action = models.CharField(max_length=40)
    subject = models.TextField()
    actor_id = models.UUIDField(null=True)
    actor_name = models.TextField()
    key_name = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.actor_name}: {self.action} {self.subject}"


class Mail(Identified):
    """A message that waits for the worker. It is deleted once sent."""

    recipient = models.EmailField(db_index=True)
    subject = models.TextField()
    body = models.TextField()
    attempts = models.PositiveSmallIntegerField(default=0)
    next_attempt_at = models.DateTimeField(default=timezone.now)
    failure = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"to {self.recipient}"

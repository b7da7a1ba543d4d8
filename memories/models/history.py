from django.db import models

from memories.models.memory import Memory
from memories.models.signed import Signed, signature
from workspaces import scope
from workspaces.actors import Actor


class Event(scope.InDomain, Signed):
    """The region's audit trail. It holds none of a memory's text, so erasing can leave it whole."""

    class Action(models.TextChoices):
        LEARNED = "learned", "learned"
        REVISED = "revised", "revised"
        CORRECTED = "corrected", "corrected"
        PROPOSED = "proposed", "proposed a change to"
        APPROVED = "approved", "approved"
        DECLINED = "declined", "declined"
        HELPED = "helped", "was helped by"
        FLAGGED = "flagged", "flagged"
        KEPT = "kept", "kept"
        VERIFIED = "verified", "verified"
        PINNED = "pinned", "pinned"
        UNPINNED = "unpinned", "unpinned"
        SUPERSEDED = "superseded", "superseded"
        MERGED = "merged", "merged"
        MOVED = "moved", "moved"
        RETIRED = "retired", "retired"
        REVIVED = "revived", "brought back"
        ERASED = "erased", "erased"
        REDACTED = "redacted", "redacted secrets in"
        SNOOZED = "snoozed", "snoozed"
        ASSIGNED = "assigned", "assigned"
        WITHDRAWN = "withdrawn", "withdrew writing from"
        UNDONE = "undone", "undid a decision on"

    action = models.CharField(max_length=12, choices=Action)
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="events")
    short_id = models.CharField(max_length=12)
    # Done by an import, and so neither learned nor decided by anyone.
    is_import = models.BooleanField(default=False)

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(name="event_by_age", fields=["workspace_id", "created_at"]),
            models.Index(name="event_by_run", fields=["run_id"], condition=~models.Q(run_id=None)),
        ]

    def __str__(self) -> str:
        return f"{self.author_name} {self.get_action_display()} [{self.short_id}]"

    @classmethod
    def record(cls, action: Action, memory: Memory, *, actor: Actor) -> None:
        cls.objects.create(
            action=action,
            memory=memory,
            short_id=memory.short_id,
            domain_id=memory.domain_id,
            is_import=actor.is_importing,
            **signature(actor),
        )

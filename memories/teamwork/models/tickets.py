"""Work that is handed between agents and people."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from memories.models import Memory
from memories.models.signed import Signed
from workspaces import scope
from workspaces.models import Domain


class Type(models.TextChoices):
    TASK = "task"
    BUG = "bug"
    FEATURE = "feature"
    QUESTION = "question"


class Priority(models.TextChoices):
    """The most urgent first."""

    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class State(models.TextChoices):
    OPEN = "open"
    IN_PROGRESS = "in_progress", "In progress"
    REVIEW = "review"
    DONE = "done"


class Ticket(scope.InDomain, Signed):
    number = models.PositiveIntegerField()
    title = models.TextField()
    body = models.TextField(blank=True)
    type = models.CharField(max_length=12, choices=Type, default=Type.TASK)
    priority = models.CharField(max_length=12, choices=Priority, default=Priority.MEDIUM)
    state = models.CharField(max_length=12, choices=State, default=State.OPEN)
    repo = models.TextField(blank=True)
    assignee_id = models.UUIDField(null=True)
    assignee_name = models.TextField(blank=True)
    # Which of the assignee's agents claimed it, as in `Presence`.
    worker = models.CharField(max_length=64, blank=True)
    agent = models.TextField(blank=True)
    updated_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_ticket_a_number", fields=["workspace_id", "number"])]
        indexes = [models.Index(name="ticket_by_state", fields=["workspace_id", "state"])]

    def __str__(self) -> str:
        return f"T-{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("ticket", args=[scope.current().workspace.slug, str(self)])

    @property
    def domain(self) -> Domain:
        return scope.current().domains[self.domain_id]

    @property
    def holder(self) -> str:
        return f"{self.assignee_name} ({self.agent})" if self.agent else self.assignee_name

    @property
    def memories(self) -> models.QuerySet[Memory]:
        """Those of the linked memories that the reader may see."""
        return Memory.objects.filter(ticket_links__ticket=self).order_by("created_at")


class Entry(scope.InDomain, Signed):
    """A line of a ticket's history: what was changed, a comment, or both."""

    ticket = models.ForeignKey(Ticket, models.CASCADE, related_name="entries")
    change = models.TextField(blank=True)
    comment = models.TextField(blank=True)
    # Whom `change` says that it was given to.
    assignee_id = models.UUIDField(null=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"{self.author_name} {self.change or 'commented'}"


class Link(scope.Regional):
    ticket = models.ForeignKey(Ticket, models.CASCADE, related_name="links", db_index=False)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="ticket_links")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_link_a_memory", fields=["ticket", "memory"])]

    def __str__(self) -> str:
        return f"link to {self.memory_id}"


class Numbering(scope.Regional):
    """Kept apart from the tickets, so that an erased one's number never names another."""

    last = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_numbering", fields=["workspace_id"])]

    def __str__(self) -> str:
        return str(self.last)

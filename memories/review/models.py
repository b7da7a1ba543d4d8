"""What calls for a person's look at a memory, and what people decided."""

from django.db import models
from django.utils import timezone
from django.utils.text import Truncator

from memories.models import Memory, Reaction, Revision, Signed
from workspaces.models import Role
from workspaces.tenancy import scope


class Reason(models.TextChoices):
    FLAGGED = "flagged"
    CONFLICT = "conflict"
    PATH_MOVED = "path_moved", "Path moved"
    PATH_DELETED = "path_deleted", "Path deleted"
    PATH_CHANGED = "path_changed", "File rewritten"
    NAME_GONE = "name_gone", "Name gone"
    NEWER_NOTE = "newer_note", "Newer memory"
    UNMERGED = "unmerged"
    OVERDUE = "overdue"
    REPEAT = "repeat", "Duplicate"
    PROPOSAL = "proposal", "Proposed change"
    PENDING = "pending", "Awaits approval"
    REPLACEMENT = "replacement", "Proposed replacement"
    SECRET = "secret", "Stored secret"


DISPUTES = (Reason.FLAGGED, Reason.CONFLICT)
DRIFT = (Reason.PATH_MOVED, Reason.PATH_DELETED, Reason.PATH_CHANGED, Reason.NAME_GONE)
# Agents are told of these, and no person is asked to decide anything.
UNQUEUED = (Reason.NEWER_NOTE, Reason.UNMERGED)
WARNINGS = (*DISPUTES, *DRIFT, *UNQUEUED)
IS_QUEUED = ~models.Q(reason__in=UNQUEUED) | models.Q(is_escalated=True)
PAIRS = (Reason.CONFLICT, Reason.REPEAT)
REQUESTS = (Reason.PROPOSAL, Reason.PENDING, Reason.REPLACEMENT)


class Concern(scope.InDomain):
    """One doubt about a memory. Most put it in the review queue, and some are warnings, which agents see."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="concerns")
    reason = models.CharField(max_length=12, choices=Reason)
    # Names what was observed. A dismissed concern stays closed until this differs.
    evidence = models.CharField(max_length=64)
    detail = models.TextField(blank=True)
    data = models.JSONField(default=dict)

    other = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="named_by")
    reaction = models.ForeignKey(Reaction, models.CASCADE, null=True, related_name="+")
    proposal = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+")
    # A conflict stands on both memories; the queue shows the pair once.
    is_mirror = models.BooleanField(default=False)
    # It needs a person though its reason does not: the branch is abandoned, or an agent has given a verdict.
    is_escalated = models.BooleanField(default=False)

    raised_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    is_dismissed = models.BooleanField(default=False)

    class Meta:
        ordering = ["raised_at"]
        constraints = [models.UniqueConstraint(name="raised_once", fields=["memory", "reason", "evidence"])]
        indexes = [models.Index(name="concern_by_closing", fields=["workspace_id", "closed_at"])]

    def __str__(self) -> str:
        return self.reason

    @property
    def disputes(self) -> bool:
        return self.reason in DISPUTES

    @property
    def is_queued(self) -> bool:
        return self.reason not in UNQUEUED or self.is_escalated

    @property
    def warns(self) -> bool:
        """`overdue` is left out: its warning comes from the clock, and this row only queues it."""
        return self.reason in WARNINGS

    @property
    def warns_reader(self) -> bool:
        """On its own branch, a memory is true of the code."""
        if self.reason != Reason.UNMERGED:
            return self.warns
        return self.memory.branch != scope.current().branch

    @property
    def summary(self) -> str:
        if self.reaction:
            said = f"{self.reaction.author_name} marked it {self.reaction.verdict}"
            return f"{said}: {self.reaction.note}" if self.reaction.note else f"{said}."
        if self.other:
            return f"{self.detail} {self.other} {Truncator(self.other.title).chars(80)}"
        return self.detail


class Decision(scope.Regional, Signed):
    """A person's act on some memories, with their state on both sides of it, so that it can be undone."""

    kind = models.CharField(max_length=12)
    # What it took to make the decision, and so what it takes to undo it.
    role = models.CharField(max_length=10, choices=Role)
    description = models.TextField()
    before = models.JSONField()
    after = models.JSONField()
    undone_at = models.DateTimeField(null=True)
    # Whose writing a withdrawal took back, and whom its description names.
    writer_id = models.UUIDField(null=True)

    class Meta:
        indexes = [models.Index(name="decision_by_author", fields=["author_id", "created_at"])]

    def __str__(self) -> str:
        return self.description


class SecretScan(scope.Regional):
    """How far the search for stored secrets has come. A migration asks for one, and it ends with its row."""

    table = models.TextField(blank=True)
    last_id = models.UUIDField(null=True)


def with_concerns(memories: models.QuerySet[Memory]) -> models.QuerySet[Memory]:
    """Saves a query for each memory whose warnings or standing are shown."""
    still_open = Concern.objects.filter(closed_at=None).select_related("other", "reaction")
    return memories.prefetch_related(models.Prefetch("concerns", still_open, to_attr="fetched_concerns"))

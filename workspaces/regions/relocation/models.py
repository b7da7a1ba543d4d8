"""A move, its stages, and what can stop it. Admins see the errors' messages, so those quote no content."""

from datetime import timedelta
from typing import Any

from django.db import models
from django.utils import timezone

from workspaces.errors import Unavailable
from workspaces.models import Identified, Workspace
from workspaces.tenancy import regions


class MoveImpossible(Exception):
    """Before the switch the move is rolled back; after it, held until the operator has helped."""


class BackupRunning(Unavailable):
    def __init__(self) -> None:
        super().__init__("Its search indexes cannot be dropped until the running backup has ended.", wait=60)


class Stage(models.TextChoices):
    WAITING = "waiting", "Waiting for a worker"
    PREPARING = "preparing", "Preparing the new region"
    CLOSING = "closing", "Letting the last writes finish"
    COPYING = "copying", "Copying"
    CHECKING = "checking", "Comparing counts and checksums"
    INDEXING = "indexing", "Building the search indexes"
    # The switch lies here. Before it a move can be rolled back; after it, only finished.
    OPENING = "opening", "Opening the new region for writes"
    ERASING = "erasing", "Erasing it from the old region"
    DONE = "done", "Moved"

    REOPENING = "reopening", "Opening the old region for writes again"
    UNDOING = "undoing", "Erasing the unfinished copy"
    UNDONE = "undone", "Not moved"


BEFORE_SWITCH = Stage.values[: Stage.values.index(Stage.OPENING)]
CLOSED = [Stage.CLOSING, Stage.COPYING, Stage.CHECKING, Stage.INDEXING, Stage.OPENING, Stage.REOPENING]
ENDED = [Stage.DONE, Stage.UNDONE]


class Moves(models.QuerySet["Move"]):
    def under_way(self) -> "Moves":
        return self.exclude(stage__in=ENDED)


class Move(Identified):
    """One attempt to take a workspace to another region. It holds counts, and nothing of the content."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="moves")
    number = models.PositiveIntegerField()
    source = models.CharField(max_length=40)
    target = models.CharField(max_length=40)
    starter_name = models.TextField()

    stage = models.CharField(max_length=10, choices=Stage, default=Stage.WAITING)
    rows = models.BigIntegerField(default=0)
    # Of the present stage.
    rows_done = models.BigIntegerField(default=0)
    advanced_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    opened_at = models.DateTimeField(null=True)
    # What keeps it from going on just now.
    obstacle = models.TextField(blank=True)
    # Why it was rolled back.
    cause = models.TextField(blank=True)

    objects = Moves.as_manager()

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(name="moves_are_numbered", fields=["workspace", "number"]),
            models.UniqueConstraint(
                name="one_move_at_a_time", fields=["workspace"], condition=~models.Q(stage__in=ENDED)
            ),
        ]

    def __str__(self) -> str:
        return f"from {self.source_region} to {self.target_region}"

    @property
    def source_region(self) -> regions.Region:
        return regions.get(self.source)

    @property
    def target_region(self) -> regions.Region:
        return regions.get(self.target)

    @property
    def needs(self) -> list[str]:
        """The regions whose databases the present stage works on. Writes reopen with the other one down."""
        if self.is_before_switch or self.stage == Stage.ERASING:
            return [self.source, self.target]
        return [self.target if self.stage in (Stage.OPENING, Stage.UNDOING) else self.source]

    @property
    def is_before_switch(self) -> bool:
        return self.stage in BEFORE_SWITCH

    @property
    def is_closed(self) -> bool:
        return self.stage in CLOSED

    @property
    def has_ended(self) -> bool:
        return self.stage in ENDED

    @property
    def idle_for(self) -> timedelta:
        return timezone.now() - self.advanced_at

    @property
    def seconds_closed(self) -> float | None:
        return (
            (self.opened_at - self.closed_at).total_seconds() if self.closed_at and self.opened_at else None
        )

    def advance(self, **values: Any) -> bool:
        """Only if it is still at this stage: another worker, or a cancellation, may have come first."""
        values = {"advanced_at": timezone.now(), "obstacle": "", "rows_done": 0} | values
        if is_first := bool(Move.objects.filter(pk=self.pk, stage=self.stage).update(**values)):
            vars(self).update(values)
        return is_first

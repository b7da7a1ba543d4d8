"""What outlives the raw events, and the questions that nobody could answer."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from pgvector.django import HalfVectorField

from memories.models import Memory, Search
from workspaces.tenancy import scope


class Progress(scope.Regional):
    """How far the worker has come. Each time is the first that it has yet to deal with."""

    rolled_until = models.DateTimeField(null=True)
    stripped_until = models.DateTimeField(null=True)
    grouped_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_progress", fields=["workspace_id"])]


class Source(scope.Regional):
    """One combination of all that figures are filtered by. Tallies name it by its number."""

    number = models.PositiveIntegerField()
    domains = ArrayField(models.UUIDField())
    repo = models.TextField(blank=True)
    client = models.TextField(blank=True)
    author_id = models.UUIDField(null=True)
    key_id = models.UUIDField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_source_a_number", fields=["workspace_id", "number"])]


class Measure(models.TextChoices):
    """What is tallied. `counts.py` says what a cell's value means for each."""

    SEARCHES = "searches"
    UNASKED = "unasked"
    TOKENS = "tokens"
    HITS = "hits"
    LEARNED = "learned"
    REACTIONS = "reactions"
    HELPED = "helped"
    DECISIONS = "decisions"


class Tally(scope.Regional):
    """One measure for one UTC day, by the quarter of an hour, in the form of `tallies.pack`."""

    measure = models.CharField(max_length=12, choices=Measure)
    day = models.DateField()
    cells = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_tally_a_day", fields=["workspace_id", "measure", "day"])
        ]


class Gap(scope.Regional):
    """Questions that mean the same. Their text stays in their searches, and goes when that does."""

    model = models.TextField()
    # Of its first question. Unsized, so that the model can change. None since that question was dropped.
    embedding = HalfVectorField(null=True)
    # When it was last put to the memories; None since a question joined it.
    checked_at = models.DateTimeField(null=True)
    times_asked = models.PositiveIntegerField(default=0)


class Question(scope.Regional):
    gap = models.ForeignKey(Gap, models.CASCADE, related_name="questions", db_index=False)
    search = models.OneToOneField(Search, models.CASCADE, related_name="question")
    asked_at = models.DateTimeField()
    repo = models.TextField(blank=True)
    # Where a memory from its asker would have gone.
    home_id = models.UUIDField(null=True)
    # All that its asker could read, since it may be about any of them.
    domains = ArrayField(models.UUIDField())

    class Meta:
        indexes = [
            models.Index(name="question_by_gap", fields=["gap", "asked_at"]),
            models.Index(name="question_by_age", fields=["workspace_id", "asked_at"]),
        ]


class Answer(scope.Regional):
    """It closes the gap for those who can read the memory, for as long as that is active."""

    gap = models.ForeignKey(Gap, models.CASCADE, related_name="answers", db_index=False)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="answered_once", fields=["gap", "memory"])]

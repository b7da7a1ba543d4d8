"""What agents asked, what they were told, and what they made of it."""

from django.db import models
from django.utils import timezone

from memories.models.memory import Memory, Revision
from memories.models.signed import Signed
from workspaces import scope


class Occasion(models.TextChoices):
    """Why memories were served."""

    SEARCH = "search"
    RECALL = "recall"
    PROMPT = "prompt"
    FAILURE = "failure", "Failed command"
    BRIEF = "brief"


ASKED = (Occasion.SEARCH, Occasion.RECALL)


class Search(scope.Regional, Signed):
    occasion = models.CharField(max_length=8, choices=Occasion, default=Occasion.SEARCH)
    # Empty where the workspace does not keep such text.
    query = models.TextField(blank=True)
    repo = models.TextField(blank=True)
    found = models.PositiveSmallIntegerField()
    # Some hit was more than a weak match.
    is_answered = models.BooleanField(default=False)
    # An estimate for the answer as an agent reads it.
    tokens = models.PositiveIntegerField(default=0)
    milliseconds = models.PositiveIntegerField()

    class Meta:
        indexes = [
            models.Index(name="search_by_age", fields=["workspace_id", "created_at"]),
            models.Index(name="search_by_run", fields=["run_id"], condition=~models.Q(run_id=None)),
        ]

    def __str__(self) -> str:
        return f"search by {self.author_name}"


class Hit(scope.InDomain):
    search = models.ForeignKey(Search, models.CASCADE, related_name="hits")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="hits", db_index=False)
    version = models.PositiveIntegerField()
    place = models.PositiveSmallIntegerField()
    was_weak = models.BooleanField()
    had_warning = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(name="hit_by_memory", fields=["memory", "created_at"])]

    def __str__(self) -> str:
        return f"hit {self.place}"


class Verdict(models.TextChoices):
    HELPED = "helped"
    IRRELEVANT = "irrelevant"
    OUTDATED = "outdated"
    WRONG = "wrong"


FLAGS = (Verdict.OUTDATED, Verdict.WRONG)


class Reaction(scope.InDomain, Signed):
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="reactions")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="reactions")
    search = models.ForeignKey(Search, models.SET_NULL, null=True, related_name="reactions")
    verdict = models.CharField(max_length=12, choices=Verdict)
    note = models.TextField(blank=True)
    # The query that led to the memory, which search learns from. It is shown to nobody.
    query = models.TextField(blank=True)
    # Set on the copies that a merge brings over.
    carried_from = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="carried_away")
    is_withdrawn = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(name="reaction_by_age", fields=["workspace_id", "created_at"])]

    def __str__(self) -> str:
        return f"{self.author_name}: {self.verdict}"

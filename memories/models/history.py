"""What happens to memories: changes, searches that return them, and reactions."""

from uuid import UUID

from django.db import models
from django.utils import timezone

from memories.models.memory import Memory, Revision, Signed, signature
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor


class Event(scope.InDomain, Signed):
    """The region's audit trail. It holds none of a memory's text, so erasing can leave it whole."""

    class Action(models.TextChoices):
        LEARNED = "learned", "learned"
        REVISED = "revised", "revised"
        CORRECTED = "corrected", "corrected"
        MENDED = "mended", "followed a moved file in"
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
        cls.of(action, memory, actor=actor).save(force_insert=True)

    @classmethod
    def of(cls, action: Action, memory: Memory, *, actor: Actor) -> "Event":
        return cls(
            action=action,
            memory=memory,
            short_id=memory.short_id,
            domain_id=memory.domain_id,
            is_import=actor.is_importing,
            **signature(actor),
        )


class Occasion(models.TextChoices):
    """Why memories were served."""

    SEARCH = "search"
    RECALL = "recall"
    PROMPT = "prompt"
    FAILURE = "failure", "Failed command"
    READ = "read", "Opened file"
    COMMAND = "command"
    BRIEF = "brief"


ASKED = (Occasion.SEARCH, Occasion.RECALL)
OFFERED = (Occasion.PROMPT, Occasion.FAILURE, Occasion.READ, Occasion.COMMAND)
WITH_A_QUERY = (Occasion.SEARCH, Occasion.PROMPT, Occasion.FAILURE)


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

    @classmethod
    def drop(cls, ids: list[UUID]) -> None:
        """The memories that they served keep count, or they would pass for never served."""
        hits = Hit.objects.filter(search__in=ids, was_weak=False)
        own = hits.filter(memory=models.OuterRef("pk")).values("memory").annotate(count=models.Count("pk"))
        served = Memory.objects.filter(pk__in=hits.values("memory"))
        served.update(earlier_serves=models.F("earlier_serves") + models.Subquery(own.values("count")))
        cls.objects.filter(pk__in=ids).delete()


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

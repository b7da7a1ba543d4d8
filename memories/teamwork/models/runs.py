"""One agent working on one task, as its hooks report it."""

import secrets
from datetime import timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils import timezone

from memories.teamwork.models.holdouts import Arm, Holdout, LeftOut
from workspaces import scope
from workspaces.actors import Running

# A run that has given no sign of life for this long is no longer at work.
LIVE_FOR = timedelta(minutes=15)


class Source(models.TextChoices):
    """Where an outcome is from."""

    RUN = "run", "Reported for the run"
    REPORT = "report", "Reported for its branch"
    MERGE = "merge", "Its pull request"
    CHECKS = "checks", "Its branch's checks"


def new_task() -> int:
    return secrets.randbits(63)


class Run(scope.Regional):
    owner_id = models.UUIDField()
    owner_name = models.TextField()
    # A digest of the client's own session id.
    session = models.CharField(max_length=64)
    # That of its repository. Others see the run only if they read this domain.
    domain_id = models.UUIDField(null=True)
    # Whether those who see the run may read its story. Only its owner says so.
    is_shared = models.BooleanField(default=False)
    client = models.TextField()
    model = models.TextField(blank=True)
    repo = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    commit = models.TextField(blank=True)

    prompts = models.PositiveIntegerField(default=0)
    edits = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0)
    calls_announced = models.PositiveIntegerField(default=0)
    calls_tied = models.PositiveIntegerField(default=0)
    # Null where the client does not tell, which is not zero.
    turns = models.PositiveBigIntegerField(null=True)
    input_tokens = models.PositiveBigIntegerField(null=True)
    cached_tokens = models.PositiveBigIntegerField(null=True)
    output_tokens = models.PositiveBigIntegerField(null=True)

    # Without the time in which it waited for its person.
    worked_seconds = models.FloatField(default=0)
    is_in_a_turn = models.BooleanField(default=False)

    # One for each outcome of its own, and a part of each that it shares with other runs.
    outcomes = models.FloatField(default=0)
    # Those of them that passed.
    fixes = models.FloatField(default=0)
    outcome_source = models.CharField(max_length=8, choices=Source, blank=True)

    # The one that was running at its start. It then has either an arm, or a reason to be left out.
    holdout = models.ForeignKey(Holdout, models.CASCADE, null=True, related_name="runs")
    arm = models.CharField(max_length=8, choices=Arm, blank=True)
    left_out = models.CharField(max_length=8, choices=LeftOut, blank=True)
    # The same for runs that go on with one branch, and so had their arm from one draw.
    task = models.BigIntegerField(default=new_task)

    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    asked_to_learn_at = models.DateTimeField(null=True)
    # When each of the latest events came, by its id.
    recent_events = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_run_a_session", fields=["workspace_id", "owner_id", "session"])
        ]
        indexes = [models.Index(name="run_by_start", fields=["workspace_id", "started_at"])]

    def __str__(self) -> str:
        return f"run of {self.owner_name}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[scope.current().workspace.slug, self.pk])

    @property
    def is_live(self) -> bool:
        return self.ended_at is None and timezone.now() - self.seen_at < LIVE_FOR

    @property
    def outcome(self) -> str | None:
        return ("pass" if self.fixes else "fail") if self.outcomes else None

    @property
    def is_held_out(self) -> bool:
        """Whether it goes without memory now."""
        return self.arm == Arm.HELD_OUT and self.holdout is not None and not self.holdout.stopped_at

    @property
    def running(self) -> Running:
        """What an actor carries of it."""
        return Running(self.pk, self.repo, self.branch, self.commit, self.model, self.is_held_out)


class Context(scope.Regional):
    """What one model of a run has before it: the main agent's, or a subagent's."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="contexts", db_index=False)
    agent = models.TextField(blank=True)
    # When it was last empty: at its start, or on being compacted.
    since = models.DateTimeField()
    told = ArrayField(models.UUIDField(), default=list)
    # Digests of who else was found at which file.
    warned = ArrayField(models.CharField(max_length=64), default=list)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_context_an_agent", fields=["run", "agent"])]

    def __str__(self) -> str:
        return self.agent or "main"


class Announcement(scope.Regional):
    """A hook's word that a tool call is coming. MCP itself does not say which run a call is from."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="announcements")
    agent = models.TextField(blank=True)
    # Of the workspace, the person, the tool and its arguments. Emptied once the call has come.
    digest = models.CharField(max_length=64, blank=True)
    announced_at = models.DateTimeField(default=timezone.now)
    tied_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(name="awaited_calls", fields=["digest"], condition=models.Q(tied_at=None))]

    def __str__(self) -> str:
        return "tied" if self.tied_at else "awaited"


class Caller(scope.Regional):
    """When a person last called a tool through a client. A key's own last use also counts hooks."""

    owner_id = models.UUIDField()
    client = models.TextField(blank=True)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_caller_a_client", fields=["workspace_id", "owner_id", "client"])
        ]

    def __str__(self) -> str:
        return self.client

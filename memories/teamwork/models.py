"""Runs, presence, tickets, holdouts and outcomes."""

import secrets
from datetime import datetime, timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils import timezone

from memories.models import Memory, Signed
from workspaces.models import Domain
from workspaces.tenancy import scope
from workspaces.tenancy.actors import RunContext

# A run that has given no sign of life for this long is no longer at work.
LIVE_FOR = timedelta(minutes=15)

# In a long run, a file that was left alone for this long is no longer being worked on.
FILE_HELD_FOR = timedelta(hours=2)


# Measuring what memory is worth: who goes without it, and what tokens cost.


class Arm(models.TextChoices):
    MEMORY = "memory", "With memory"
    HELD_OUT = "held_out", "Held out"


class LeftOut(models.TextChoices):
    """Why a run takes no part. Each is known before an arm is drawn, so none can favour one."""

    CLIENT = "client", "Its client is not known to let calls be tied to their run"
    UNTIED = "untied", "Its person's latest calls from this client could not be tied"
    MIDWAY = "midway", "It was first seen midway, and may have had memory already"


class Holdout(scope.Regional):
    """Its share never changes, since arms that were filled at different times could not be compared."""

    number = models.PositiveIntegerField()
    percent = models.PositiveSmallIntegerField()
    started_at = models.DateTimeField(default=timezone.now)
    stopped_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(name="one_holdout_a_number", fields=["workspace_id", "number"]),
            models.UniqueConstraint(
                name="one_holdout_at_a_time", fields=["workspace_id"], condition=models.Q(stopped_at=None)
            ),
        ]

    def __str__(self) -> str:
        return f"Holdout {self.number}"


class Pricing(scope.Regional):
    currency = models.CharField(max_length=3, default="USD")
    # People's time on one new memory. The tokens that wrote it are counted with its run.
    per_memory = models.FloatField(default=0)
    # From a model's name, or * for any other, to the prices of a million input, cached and output tokens.
    by_model = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_pricing_a_workspace", fields=["workspace_id"])]

    def __str__(self) -> str:
        return f"prices in {self.currency}"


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
    def running(self) -> RunContext:
        """What an actor carries of it."""
        return RunContext(self.pk, self.repo, self.branch, self.commit, self.model, self.is_held_out)


class Context(scope.Regional):
    """What one model of a run has before it: the main agent's, or a subagent's."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="contexts", db_index=False)
    agent = models.TextField(blank=True)
    # When it was last empty: at its start, or on being compacted.
    since = models.DateTimeField()
    told = ArrayField(models.UUIDField(), default=list)
    # Digests of who else was found at which file.
    warned = ArrayField(models.CharField(max_length=64), default=list)
    # The latest files that it opened or edited, which say what its prompts are about.
    opened = ArrayField(models.TextField(), default=list)
    # The memories that its latest prompts came close to. They stand in for the prompts, which are not kept.
    near = models.JSONField(default=dict)
    # Tokens that it was told on opening files and running commands.
    spent = models.PositiveIntegerField(default=0)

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


class Signal(scope.Regional):
    """One piece of news about a branch. None is ever changed, so their order of arrival cannot matter."""

    repo = models.TextField()
    branch = models.TextField()
    source = models.CharField(max_length=8, choices=Source)
    # The check or the pull request. Later news under one name replaces earlier.
    name = models.TextField(blank=True)
    commit = models.CharField(max_length=64, blank=True)
    # Null for a pull request that was reopened.
    passed = models.BooleanField(null=True)
    begun_at = models.DateTimeField()
    happened_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(name="signal_by_branch", fields=["workspace_id", "repo", "branch"])]

    def __str__(self) -> str:
        return f"{self.source} {self.name}"


class Stint(scope.Regional):
    """A run's work on one branch, and its part in that branch's outcome."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="stints")
    repo = models.TextField()
    branch = models.TextField()
    since = models.DateTimeField()
    source = models.CharField(max_length=8, choices=Source, blank=True)
    passed = models.BooleanField(default=False)
    # The parts of all who share an outcome add up to one.
    part = models.FloatField(default=0)

    class Meta:
        indexes = [models.Index(name="stint_by_branch", fields=["workspace_id", "repo", "branch"])]

    def __str__(self) -> str:
        return self.branch


class Presence(scope.InDomain, Signed):
    """Where one agent is at work. It never holds anything of a prompt."""

    # Tells one agent from another; see `presence.worker`.
    worker = models.CharField(max_length=64)
    # The name that an agent gave itself.
    agent = models.TextField(blank=True)
    task = models.TextField(blank=True)
    repo = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    # When each file was last touched, in seconds of Unix time.
    touched = models.JSONField(default=dict)
    seen_at = models.DateTimeField(default=timezone.now)

    # Lists fill this in, with `presence.with_tickets`.
    ticket: Ticket | None = None

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_presence_a_worker", fields=["workspace_id", "worker"])
        ]

    def __str__(self) -> str:
        return f"{self.author_name} ({self.agent})" if self.agent else self.author_name

    @property
    def paths(self) -> list[str]:
        """The latest first."""
        oldest = (timezone.now() - FILE_HELD_FOR).timestamp()
        held = [path for path, moment in self.touched.items() if moment > oldest]
        return sorted(held, key=lambda path: (-self.touched[path], path))

    @property
    def expires_at(self) -> datetime:
        return self.seen_at + LIVE_FOR

    @property
    def run_url(self) -> str:
        return reverse("run", args=[scope.current().workspace.slug, self.run_id]) if self.run_id else ""

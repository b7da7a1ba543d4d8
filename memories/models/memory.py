"""The memory itself, and its revisions."""

import hashlib
import json
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.urls import reverse
from django.utils import timezone

from memories.client.notes.files import OF_A_COMMIT, is_commit
from workspaces.models import Domain
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

if TYPE_CHECKING:
    from memories.models.history import Reaction
    from memories.review.models import Concern

ID_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"
ID_LENGTH = 8
CONTENT_FIELDS = ("title", "body", "why", "kind", "repo", "paths", "tags", "topic", "expires_on")
TRUSTED = 0.7
# The client that Teamlore signs with when it follows a moved file.
GIT = "git"
# One of its paths is a glob, names lines or begins with a slash, and so is not found by comparing it whole.
# It goes by way of JSON, since PostgreSQL allows no other text of an array in an index.
HAS_PATTERN = models.Q(
    models.Func(
        "paths",
        template="""jsonb_object(%(expressions)s, %(expressions)s) @? '$.* ? (@ like_regex "[*?{:#]|^/")'""",
        output_field=models.BooleanField(),
    )
)


class Signed(models.Model):
    """Who did it, through what, and when. Names are text, so that they outlive people and keys."""

    author_id = models.UUIDField(null=True)
    author_name = models.TextField()
    key_id = models.UUIDField(null=True)
    key_name = models.TextField(blank=True)
    client = models.TextField(blank=True)
    run_id = models.UUIDField(null=True)
    agent_model = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


def signature(actor: Actor) -> dict[str, Any]:
    return {
        "author_id": actor.id,
        "author_name": actor.name,
        "key_id": actor.key.pk if actor.key else None,
        "key_name": actor.key.name if actor.key else "",
        "client": actor.client,
        "run_id": actor.run.id if actor.run else None,
        "agent_model": actor.run.model if actor.run else "",
    }


class Kind(models.TextChoices):
    FIX = "fix"
    DECISION = "decision"
    CONVENTION = "convention"
    GOTCHA = "gotcha"
    FACT = "fact"


class Status(models.TextChoices):
    ACTIVE = "active"
    PENDING = "pending"
    SUPERSEDED = "superseded"
    RETIRED = "retired"


LIVE = (Status.ACTIVE, Status.PENDING)


class Standing(models.TextChoices):
    VERIFIED = "verified"
    TRUSTED = "trusted"
    NEW = "new"
    DISPUTED = "disputed"


@dataclass(frozen=True)
class MemoryWarning:
    """A warning, as agents and programs are given it."""

    reason: str
    detail: str


def new_short_id() -> str:
    return "".join(secrets.choice(ID_ALPHABET) for _ in range(ID_LENGTH))


class Content(models.Model):
    """What a writer says. The limits are in `validation`, which applies them before redaction."""

    title = models.TextField()
    body = models.TextField()
    why = models.TextField(blank=True)
    kind = models.CharField(max_length=12, choices=Kind, default=Kind.FACT)
    repo = models.TextField(blank=True)
    paths = ArrayField(models.TextField(), default=list, blank=True)
    tags = ArrayField(models.TextField(), default=list, blank=True)
    topic = models.TextField(blank=True)
    expires_on = models.DateField(null=True, blank=True)

    class Meta:
        abstract = True

    @property
    def content(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in CONTENT_FIELDS}

    @property
    def wording(self) -> tuple[str, str, str]:
        return self.title, self.body, self.why

    def make_fingerprint(self) -> str:
        return hashlib.sha256(json.dumps([*self.wording, self.repo]).encode()).hexdigest()


class Memory(scope.InDomain, Content, Signed):
    short_id = models.CharField(max_length=12, default=new_short_id)
    status = models.CharField(max_length=12, choices=Status, default=Status.ACTIVE)
    successor = models.ForeignKey("self", models.SET_NULL, null=True, related_name="predecessors")
    fingerprint = models.CharField(max_length=64)
    version = models.PositiveIntegerField(default=1)
    written_at = models.DateTimeField(default=timezone.now)
    # Who wrote the present text, once it is no longer the first.
    reviser_name = models.TextField(blank=True)

    branch = models.TextField(blank=True)
    commit = models.TextField(blank=True)
    evidence_url = models.TextField(blank=True)
    # The file that it was imported from, as a path within its repository or upload.
    source = models.TextField(blank=True)
    # When that file was last changed, where the import knew.
    source_date = models.DateField(null=True)

    trust = models.FloatField(default=0.5)
    people_helped = models.PositiveIntegerField(default=0)
    # How often it was served by searches that are no longer kept.
    earlier_serves = models.PositiveIntegerField(default=0)
    # Reactions to revisions before this one were about another memory.
    evidence_from = models.PositiveIntegerField(default=1)
    confirmed_at = models.DateTimeField(default=timezone.now)
    # The part of the domain's interval that this memory is given; under 1 when it came in bulk.
    recheck_share = models.FloatField(default=1)
    verified_at = models.DateTimeField(null=True)
    verifier_id = models.UUIDField(null=True)
    verifier_name = models.TextField(blank=True)
    pinned = models.BooleanField(default=False)

    assignee_id = models.UUIDField(null=True)
    snoozed_until = models.DateTimeField(null=True)

    # Background work is found from these three, so that a lost task loses nothing.
    encoded_with = models.TextField(blank=True)
    is_judged = models.BooleanField(default=False)
    is_anchored = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_memory_an_id", fields=["workspace_id", "short_id"]),
            models.UniqueConstraint(
                name="one_live_memory_a_text",
                fields=["domain_id", "fingerprint"],
                condition=models.Q(status__in=LIVE),
            ),
            models.UniqueConstraint(
                name="one_live_memory_a_topic",
                fields=["topic", "domain_id"],
                condition=models.Q(status__in=LIVE) & ~models.Q(topic=""),
            ),
        ]
        indexes = [
            models.Index(name="memory_by_age", fields=["workspace_id", "created_at"]),
            # The list is counted and paged from this alone.
            models.Index(
                name="memory_by_status",
                fields=["workspace_id", "status", "-created_at", "id"],
                include=["domain_id", "short_id"],
            ),
            models.Index(name="memory_by_repo", fields=["workspace_id", "repo", "written_at"]),
            models.Index(name="pinned_memories", fields=["workspace_id"], condition=models.Q(pinned=True)),
            # These two are for the brief.
            models.Index(
                name="settled_memories",
                fields=["workspace_id", "repo", "source", "written_at"],
                condition=models.Q(kind__in=[Kind.DECISION, Kind.CONVENTION]),
            ),
            models.Index(
                name="valued_memories",
                fields=["workspace_id", "repo", "people_helped"],
                condition=models.Q(people_helped__gt=0) | models.Q(verified_at__isnull=False),
            ),
            # These two are for a file that an agent opens.
            GinIndex(name="memory_by_path", fields=["paths"], condition=~models.Q(paths=[])),
            models.Index(
                name="memories_with_patterns", fields=["workspace_id", "repo"], condition=HAS_PATTERN
            ),
            models.Index(
                name="memories_of_commits",
                fields=["workspace_id", "repo", "source_date"],
                condition=models.Q(source__regex=OF_A_COMMIT),
            ),
            models.Index(name="memory_by_model", fields=["workspace_id", "encoded_with", "written_at"]),
            *(
                models.Index(
                    name=f"memory_not_{work}",
                    fields=["workspace_id", "written_at"],
                    condition=models.Q(**{f"is_{work}": False}),
                )
                for work in ("judged", "anchored")
            ),
        ]

    def __str__(self) -> str:
        return f"[{self.short_id}]"

    def get_absolute_url(self) -> str:
        return reverse("memory", args=[scope.current().workspace.slug, self.short_id])

    @property
    def domain(self) -> Domain:
        return scope.current().domains[self.domain_id]

    @property
    def sources(self) -> list[str]:
        """All the imported files that say it."""
        others = self.origins.filter(is_gone=False).values_list("path", flat=True)
        return sorted({self.source, *others} - {""})

    @property
    def is_of_a_commit(self) -> bool:
        """It tells what happened then, and claims nothing of today. So nobody is asked to keep it true."""
        return is_commit(self.source)

    def current_form(self) -> "Memory | None":
        """Itself while it is active, else the active end of its line of successors."""
        memory = self
        while memory.status == Status.SUPERSEDED and memory.successor:
            memory = memory.successor
        return memory if memory.status == Status.ACTIVE else None

    def prevails_over(self, other: "Memory") -> bool:
        return (self.is_protected, self.written_at) > (other.is_protected, other.written_at)

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    @property
    def is_protected(self) -> bool:
        return self.pinned or self.verified_at is not None

    @property
    def current_revision(self) -> "Revision":
        return self.revisions.get(state=Revision.State.CURRENT)

    @property
    def written_content(self) -> dict[str, Any]:
        """As its writers left it, before Teamlore followed any moved file."""
        if self.version == 1:
            return self.content
        earlier = self.revisions.filter(number__lte=self.version).exclude(state=Revision.State.DECLINED)
        written = next((one for one in earlier.order_by("-number") if not one.is_mend), self)
        return self.content | {name: getattr(written, name) for name in ("title", "body", "why", "paths")}

    @property
    def present_reactions(self) -> "models.QuerySet[Reaction]":
        """Those that are about the memory as it now stands."""
        since = self.reactions.filter(is_withdrawn=False, revision__number__gte=self.evidence_from)
        return since.exclude(revision__state=Revision.State.DECLINED)

    @property
    def open_concerns(self) -> list["Concern"]:
        """Lists fetch these ahead, with `with_concerns`."""
        if hasattr(self, "fetched_concerns"):
            return self.fetched_concerns
        return list(self.concerns.filter(closed_at=None).select_related("other", "reaction"))

    @property
    def queued_concerns(self) -> list["Concern"]:
        """Those that wait for a person."""
        return [concern for concern in self.open_concerns if concern.is_queued]

    @property
    def later_memories(self) -> list["Memory"]:
        """Those that its `newer_note` warnings name, the latest first."""
        named = [one.other for one in self.open_concerns if one.reason == "newer_note" and one.other]
        return sorted(named, key=lambda one: one.written_at, reverse=True)

    @property
    def is_expired(self) -> bool:
        return self.expires_on is not None and self.expires_on < timezone.now().astimezone(UTC).date()

    @property
    def due_at(self) -> datetime:
        return self.confirmed_at + timedelta(days=self.domain.recheck_days * self.recheck_share)

    @property
    def overdue(self) -> str:
        """Why it is overdue, or nothing. Read off the clock, so it never waits for a sweep."""
        if self.is_expired:
            return f"It expired on {self.expires_on}. Verify it before you rely on it."
        if self.due_at < timezone.now() and not self.is_of_a_commit:
            days = (timezone.now() - self.confirmed_at).days
            return f"No person has confirmed it for {days} days. Verify it before you rely on it."
        return ""

    @property
    def warnings(self) -> list[MemoryWarning]:
        if self.status != Status.ACTIVE:
            return []
        stored = [MemoryWarning(one.reason, one.summary) for one in self.open_concerns if one.warns_reader]
        return [*stored, MemoryWarning("overdue", self.overdue)] if self.overdue else stored

    @property
    def standing(self) -> Standing:
        if any(concern.disputes for concern in self.open_concerns):
            return Standing.DISPUTED
        if self.verified_at:
            return Standing.VERIFIED
        return Standing.TRUSTED if self.trust >= TRUSTED else Standing.NEW


class Revision(scope.InDomain, Content, Signed):
    class State(models.TextChoices):
        PROPOSED = "proposed"
        # A proposal that was turned down, or a text that was undone or withdrawn.
        DECLINED = "declined"
        CURRENT = "current"
        EARLIER = "earlier"

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="revisions")
    # A proposal gets its number when it is approved.
    number = models.PositiveIntegerField(null=True)
    state = models.CharField(max_length=10, choices=State)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_revision_a_number", fields=["memory", "number"]),
            models.UniqueConstraint(
                name="one_current_revision", fields=["memory"], condition=models.Q(state="current")
            ),
        ]

    @property
    def is_mend(self) -> bool:
        return self.author_id is None and self.client == GIT

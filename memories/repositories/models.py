"""What Teamlore knows of a repository's main branch, and which of its paths memories name."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from memories.client.repos import plain_name, short_name
from workspaces.tenancy import scope


class Repository(scope.Regional):
    """Known by its history, under any of its addresses. Other rows hold its `name`."""

    name = models.TextField()
    # Each as `owner/name@host`, or without the host where none was given.
    addresses = ArrayField(models.TextField(), default=list)
    # The first commit of the main line, then those of histories that were merged in or rewritten.
    roots = ArrayField(models.CharField(max_length=12), default=list)
    # When the first commit was authored, in Unix time.
    begun_at = models.BigIntegerField(null=True)
    # The main branch's latest commits as checkouts report them, shortened and newest first.
    lineage = ArrayField(models.CharField(max_length=12), default=list)
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="merged")
    # Someone who reads no restricted domain has synced it, so it is no such domain's secret.
    is_common = models.BooleanField(default=False)

    branch = models.TextField(blank=True)
    # The newest commit heard of, from a sync or a webhook, and its own date.
    commit = models.CharField(max_length=64, blank=True)
    committed_at = models.DateTimeField(null=True)
    # The last commit of which every file was listed. A webhook tells only what changed.
    listed_commit = models.CharField(max_length=64, blank=True)
    listed_committed_at = models.DateTimeField(null=True)
    # Newest first. News of one of these is old news.
    history = ArrayField(models.CharField(max_length=64), default=list)
    # Commits that a push started from, and whose own push has not been delivered yet.
    awaited = ArrayField(models.CharField(max_length=64), default=list)
    synced_at = models.DateTimeField(null=True)
    file_count = models.PositiveIntegerField(default=0)

    # The secret is derived from this and the server's key, so the database alone does not give it away.
    webhook_nonce = models.CharField(max_length=64, blank=True)
    webhook_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(name="one_repository_a_name", fields=["workspace_id", "name"])]

    def __str__(self) -> str:
        return self.name

    @property
    def short_name(self) -> str:
        return short_name(self.name)

    @property
    def all_addresses(self) -> list[str]:
        return [self.name, *self.addresses]

    @property
    def present(self) -> "Repository":
        return self.merged_into or self

    @property
    def is_watched(self) -> bool:
        return bool(self.synced_at) or self.has_webhook

    def answers_to(self, name: str) -> bool:
        """An organisation's webhook reports all of its repositories. One side may know a longer name."""
        own = {plain_name(one) for row in [self, *self.merged.all()] for one in row.all_addresses}
        return any(f"/{one}".endswith(f"/{name}") or name.endswith(f"/{one}") for one in own)

    @property
    def has_webhook(self) -> bool:
        return bool(self.webhook_nonce)


class Merge(scope.Regional):
    """What it takes to undo the merging of two repositories. Once undone, it keeps them apart."""

    source = models.ForeignKey(Repository, models.CASCADE, related_name="+")
    target = models.ForeignKey(Repository, models.CASCADE, related_name="merges")
    is_automatic = models.BooleanField(default=False)
    has_swapped_names = models.BooleanField(default=False)
    # The ids that got the target's name, by table and column.
    rows = models.JSONField(default=dict)
    # Memories that gave way to a copy of their text, each as its id, its former status and its origins' ids.
    twins = ArrayField(models.TextField(), default=list)
    # Repositories that had been merged into the source.
    followers = ArrayField(models.UUIDField(), default=list)
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)

"""Where a workspace sends its events, and what was sent. Like mail, that is counts, ids and links."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils import timezone

from workspaces.models import Identified, Workspace


class Event(models.TextChoices):
    REVIEW = "review.waiting", "Something to review"
    DIGEST = "digest.weekly", "The weekly digest"
    SEAT = "seat.refused", "A seat refused"
    TEST = "channel.test", "Test"


class Channel(Identified):
    class Kind(models.TextChoices):
        CHAT = "chat", "Chat"
        WEBHOOK = "webhook", "Signed webhook"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="channels")
    name = models.CharField(max_length=60)
    kind = models.CharField(max_length=10, choices=Kind)
    # Such as "Slack", or a webhook's host. The rest of an address is a credential.
    service = models.TextField()
    sealed_url = models.TextField()
    sealed_secret = models.TextField(blank=True)
    events = ArrayField(models.CharField(max_length=20, choices=Event), default=list)
    # It has heard of all that came into the queue before this.
    told_until = models.DateTimeField(default=timezone.now)
    digest_sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("channel", args=[self.workspace.slug, self.pk])

    @property
    def event_labels(self) -> list[str]:
        return [event.label for event in Event if event in self.events]


class Delivery(Identified):
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="deliveries")
    event = models.CharField(max_length=20, choices=Event)
    # A line for people, and the same for programs.
    summary = models.TextField()
    data = models.JSONField()
    attempts = models.PositiveSmallIntegerField(default=0)
    # None once it has arrived, or has been given up.
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    delivered_at = models.DateTimeField(null=True)
    failure = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.event

from datetime import datetime, timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from memories.models.signed import Signed
from memories.teamwork.models.runs import LIVE_FOR
from memories.teamwork.models.tickets import Ticket
from workspaces import scope

# In a long run, a file that was left alone for this long is no longer being worked on.
FILE_HELD_FOR = timedelta(hours=2)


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

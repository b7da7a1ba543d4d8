from typing import Any

from django.db import models
from django.utils import timezone

from workspaces.actors import Actor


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

import uuid
from datetime import timedelta
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.crypto import salted_hmac

from workspaces.models import Identified, Workspace

FORMER_MEMBER = "A former member"


def seal(workspace_id: UUID, text: str) -> str:
    """Recognises a name or an address without holding it. It takes the server's key to try a guess."""
    return salted_hmac(f"erased from {workspace_id}", text, algorithm="sha256").hexdigest()


class Erasure(Identified):
    """What a workspace's region has yet to forget. It is deleted when that is done, and the link with it."""

    # Requests that were under way may still write, so the region is gone through again after this long.
    SETTLES_IN = timedelta(minutes=10)

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="erasures")
    person_id = models.UUIDField()
    # Takes the place of their id, so that their word on a memory still counts as one person's.
    stand_in_id = models.UUIDField(default=uuid.uuid4)
    # For the few lines of history that name someone without an id.
    sealed_names = ArrayField(models.CharField(max_length=64), default=list)
    takes_writing = models.BooleanField(default=False)
    first_done_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_erasure_each", fields=["workspace", "person_id"])]

    def __str__(self) -> str:
        return f"erasure {self.pk}"

    def is_their_name(self, name: str) -> bool:
        return seal(self.workspace_id, name) in self.sealed_names


class BlockedAddress(Identified):
    """An erased address that had been removed. Erasure must not be a way back in by auto-join or sign-on."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="blocked_addresses")
    sealed_address = models.CharField(max_length=64)

    class Meta:
        db_table = "erasure_bar"
        constraints = [models.UniqueConstraint(name="one_bar_each", fields=["workspace", "sealed_address"])]

    def __str__(self) -> str:
        return f"blocked address {self.pk}"


def is_blocked(workspace: Workspace, email: str) -> bool:
    return workspace.blocked_addresses.filter(sealed_address=seal(workspace.pk, email)).exists()

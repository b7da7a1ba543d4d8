from datetime import timedelta

from django.db import models
from django.utils import timezone

from workspaces.models.domains import Domain
from workspaces.models.members import Membership
from workspaces.models.tenants import Identified, User, Workspace


class Key(Identified):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="keys")
    # None for a service key, which belongs to the workspace.
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="keys")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)
    can_write = models.BooleanField(default=True)
    # A flag of its own, so that a key whose domains are all gone reaches nothing rather than everything.
    is_narrowed = models.BooleanField(default=False)
    domains = models.ManyToManyField(Domain, related_name="keys", blank=True)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    last_client = models.CharField(max_length=80, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def is_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Login(Identified):
    """A `lore login` that waits for its person. It ends when its key is fetched."""

    LIFETIME = timedelta(minutes=10)
    KEY_NAME = "lore on "

    # What the person compares. It can allow a login, but only the secret behind `digest` fetches the key.
    code = models.CharField(max_length=9, unique=True)
    digest = models.CharField(max_length=64, unique=True)
    machine = models.CharField(max_length=60, blank=True)
    address = models.CharField(max_length=64, blank=True)
    allowed_by = models.ForeignKey(Membership, models.CASCADE, null=True, related_name="+")
    can_write = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.KEY_NAME + (self.machine or "a machine")

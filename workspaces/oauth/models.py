from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from workspaces.models import Identified, Key
from workspaces.oauth import redirects

NAME_LIMIT = 60


class Scope(models.TextChoices):
    READ = "read"
    WRITE = "write"


class Client(models.Model):
    """A program that asks for access. It runs on people's computers, so it has no secret."""

    # Random if it registered itself, else the address of its metadata document.
    client_id = models.CharField(primary_key=True, max_length=redirects.ADDRESS_LIMIT)
    name = models.CharField(max_length=NAME_LIMIT)
    redirect_uris = models.JSONField()
    described_at = models.DateTimeField(default=timezone.now)
    # Why its document could not be read. It then counts for no more than one that registered itself.
    fetch_failure = models.TextField(blank=True, db_default="")

    def __str__(self) -> str:
        return self.name

    @property
    def publisher(self) -> str | None:
        """The host that vouches for its name, if any does."""
        return None if self.fetch_failure else urlsplit(self.client_id).hostname


class Grant(Identified):
    """One approval. Its key, whose secret nobody has, holds the rights and is what gets revoked."""

    key = models.OneToOneField(Key, models.CASCADE, related_name="grant")
    client = models.ForeignKey(Client, models.PROTECT, related_name="grants")
    # The one address at which its tokens count.
    resource = models.TextField()
    # What the exchange of its code must match.
    redirect_uri = models.TextField()
    code_challenge = models.CharField(max_length=43)

    def __str__(self) -> str:
        return str(self.key)

    @property
    def destination(self) -> str:
        return redirects.destination(self.redirect_uri)

    @property
    def scopes(self) -> list[str]:
        return Scope.values if self.key.can_write else [Scope.READ.value]


class Token(models.Model):
    class Kind(models.TextChoices):
        CODE = "code"
        ACCESS = "access"
        REFRESH = "refresh"

    digest = models.CharField(primary_key=True, max_length=64)
    grant = models.ForeignKey(Grant, models.CASCADE, related_name="tokens")
    kind = models.CharField(max_length=10, choices=Kind)
    expires_at = models.DateTimeField(db_index=True)
    # A spent token is kept until it expires, so that a replay is known for what it is.
    spent_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.kind} token of {self.grant}"

    @property
    def is_expired(self) -> bool:
        return self.expires_at <= timezone.now()

from django.db import models

from workspaces.models import Identified, Role, Workspace
from workspaces.signon.models.domains import JOINING_ROLES
from workspaces.tokens import new_token


class Protocol(models.TextChoices):
    OIDC = "oidc", "OpenID Connect"
    SAML = "saml", "SAML"


class Requirement(models.TextChoices):
    NOBODY = "nobody", "Nobody: passwords work too"
    COLLEAGUES = "colleagues", "Addresses in our e-mail domains"
    EVERYONE = "everyone", "Everyone, which shuts out other addresses"


class Connection(Identified):
    """A workspace's identity provider."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, related_name="connection")
    protocol = models.CharField(max_length=4, choices=Protocol)
    # What the provider's discovery document or metadata said when it was saved.
    config = models.JSONField()
    encrypted_secret = models.TextField(blank=True)
    # Rises when any of the three above changes, so that an answer counts only for what was asked.
    revision = models.PositiveIntegerField(default=0)
    # Otherwise an admin could become an owner by naming a provider that says what they like.
    opens_owners = models.BooleanField(default=False)
    # A provider that was given the entity id with a slash at its end knows Teamlore by no other.
    has_slashed_id = models.BooleanField(default=False, db_default=False)
    role = models.CharField(max_length=10, choices=JOINING_ROLES, default=Role.MEMBER)
    required_of = models.CharField(max_length=10, choices=Requirement, default=Requirement.NOBODY)
    tested_at = models.DateTimeField(null=True)
    test_failure = models.TextField(blank=True)
    test_claims = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"{self.get_protocol_display()} at {self.config['issuer']}"

    @property
    def has_passed(self) -> bool:
        return self.tested_at is not None and not self.test_failure

    @property
    def is_required(self) -> bool:
        return self.required_of != Requirement.NOBODY


class Attempt(Identified):
    """One trip to a provider and back. Its id is the protocol's state, and using it deletes it."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="attempts")
    revision = models.PositiveIntegerField(default=0)
    browser = models.CharField(max_length=64)
    nonce = models.CharField(max_length=64, default=new_token)
    verifier = models.CharField(max_length=64, default=new_token)
    next_url = models.TextField(blank=True)
    is_test = models.BooleanField(default=False)
    # A SAML response waits here for the browser that brought it, which alone holds the ticket.
    saml_response = models.TextField(blank=True)
    ticket = models.CharField(max_length=64, blank=True)

    class Meta:
        indexes = [models.Index(name="attempts_by_age", fields=["created_at"])]

    def __str__(self) -> str:
        return str(self.pk)

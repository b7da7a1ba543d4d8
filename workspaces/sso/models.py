"""A workspace's identity provider and e-mail domains, and who came through them."""

import idna
from django.db import models

from workspaces.crypto import new_token
from workspaces.models import Identified, Membership, Role, Workspace
from workspaces.sso.domain_names import domain_of

# Nobody becomes an admin merely by having an address.
JOINING_ROLES = Role.choices[:3]


class EmailDomainQuerySet(models.QuerySet["EmailDomain"]):
    def proved(self) -> "EmailDomainQuerySet":
        return self.filter(proved_at__isnull=False)

    def covering(self, email: str) -> "EmailDomainQuerySet":
        """The proved domain of this address, if there is one. A subdomain needs its own proof."""
        return self.proved().filter(name=domain_of(email))


class EmailDomain(Identified):
    """Any workspace may claim a name, and one can prove it."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="email_domains")
    name = models.CharField(max_length=253, db_index=True)
    token = models.CharField(max_length=64, default=new_token)
    proved_at = models.DateTimeField(null=True)
    # The operator's word stands in for the DNS record.
    is_vouched = models.BooleanField(default=False)
    auto_join_role = models.CharField(max_length=10, choices=JOINING_ROLES, blank=True)

    objects = EmailDomainQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name = "e-mail domain"
        constraints = [
            models.UniqueConstraint(name="one_claim_a_name", fields=["workspace", "name"]),
            models.UniqueConstraint(
                name="one_proof_a_name", fields=["name"], condition=models.Q(proved_at__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        """A name in another script shows both spellings, so that it cannot pass for one that it resembles."""
        readable = idna.decode(self.name)
        return self.name if readable == self.name else f"{readable} ({self.name})"

    @property
    def record_name(self) -> str:
        return f"_teamlore.{self.name}"

    @property
    def record_text(self) -> str:
        return f"teamlore-verification={self.token}"


def proves(workspace: Workspace, email: str) -> bool:
    """Whether the workspace has proved that the domain of this address is its own."""
    return EmailDomain.objects.covering(email).filter(workspace=workspace).exists()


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


class Hold(Identified):
    """A membership that only the provider opens, since a stranger may have chosen the account's password."""

    membership = models.OneToOneField(Membership, models.CASCADE, related_name="hold")

    def __str__(self) -> str:
        return str(self.membership)

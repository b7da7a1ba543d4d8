import idna
from django.db import models

from workspaces.models import Identified, Role, Workspace
from workspaces.signon.names import domain_of
from workspaces.tokens import new_token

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

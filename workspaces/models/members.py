from django.db import models
from django.utils import timezone

from workspaces.models.tenants import Identified, User, Workspace


class Role(models.TextChoices):
    """In rising order: each may do all that those before it may."""

    VIEWER = "viewer"
    MEMBER = "member"
    CURATOR = "curator"
    ADMIN = "admin"
    OWNER = "owner"

    @property
    def rank(self) -> int:
        return list(Role).index(self)


class Membership(Identified):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    own_role = models.CharField(max_length=10, choices=Role)
    # The role that counts: the highest of their own and their groups'.
    role = models.CharField(max_length=10, choices=Role)
    last_visit_at = models.DateTimeField(null=True)
    digest_sent_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_seat_a_person", fields=["workspace", "user"])]

    def __str__(self) -> str:
        return f"{self.user} in {self.workspace}"


class Group(Identified):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="groups")
    name = models.CharField(max_length=200)
    role = models.CharField(max_length=10, choices=Role.choices[1:-1], blank=True)
    members = models.ManyToManyField(Membership, related_name="groups", blank=True)
    # Its name and members come from the identity provider.
    is_provisioned = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(name="one_group_a_name", fields=["workspace", "name"])]

    def __str__(self) -> str:
        return self.name


class Invitation(Identified):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="invitations")
    email = models.EmailField("e-mail")
    role = models.CharField(max_length=10, choices=Role, default=Role.MEMBER)
    inviter_id = models.UUIDField(null=True)
    inviter_name = models.TextField()
    # Links are this, signed, so that the database alone gives none away.
    nonce = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_invitation_each", fields=["workspace", "email"])]

    def __str__(self) -> str:
        return self.email

    @property
    def is_expired(self) -> bool:
        return self.expires_at <= timezone.now()

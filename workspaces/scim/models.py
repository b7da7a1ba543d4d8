"""What the identity provider has said, kept apart from the memberships and groups that follow from it."""

from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.utils import timezone

from workspaces.models import Group, Identified, Role, User, Workspace

# Admins are made by a group or by hand, never by default.
STARTING_ROLES = Role.choices[:3]


class Connection(Identified):
    workspace = models.OneToOneField(Workspace, models.CASCADE, related_name="scim_connection")
    role = models.CharField(max_length=10, choices=STARTING_ROLES, default=Role.MEMBER)
    # Empty while there is no token.
    digest = models.CharField(max_length=64, blank=True, db_index=True)
    ending = models.CharField(max_length=4, blank=True)
    # A token has no more power over owners than whoever made it.
    issuer_role = models.CharField(max_length=10, choices=Role, default=Role.ADMIN)
    issued_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"token …{self.ending}"


class Record(Identified):
    # The userName or displayName, in the form in which it must be unique.
    key = models.TextField()
    # The attributes as they were sent, and again in the form in which filters compare them.
    document = models.JSONField(default=dict)
    terms = models.JSONField(default=dict)
    modified_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(name="one_%(class)s_a_key", fields=["workspace", "key"])]
        indexes = [GinIndex(name="%(class)s_terms", fields=["terms"], opclasses=["jsonb_path_ops"])]

    @property
    def version(self) -> str:
        return f'W/"{self.modified_at.timestamp():.6f}"'


class Obstacle(models.TextChoices):
    """Why an active user's address has not been let in. Admins read the label."""

    NO_ADDRESS = "no address", "The provider sent no e-mail address."
    UNPROVED = "unproved", "The address is not in an e-mail domain that this workspace has proved."
    DUPLICATE = "duplicate", "Another active user at the provider has this address."
    OWNER = "owner", "An owner keeps their old address. Another owner can make them an admin first."


class ScimUser(Record):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="scim_users")
    email = models.EmailField("e-mail", blank=True)
    name = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField(default=True)
    # Set when they are let in. It outlasts a deactivation, so that they come back to the same account.
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    obstacle = models.CharField(max_length=20, choices=Obstacle, blank=True)

    class Meta(Record.Meta):
        constraints = [
            *Record.Meta.constraints,
            models.UniqueConstraint(name="one_scimuser_an_account", fields=["workspace", "user"]),
        ]

    def __str__(self) -> str:
        return self.email or self.key


class ScimGroup(Record):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="scim_groups")
    group = models.OneToOneField(Group, models.CASCADE, related_name="+")
    # Everyone whom the provider lists. The workspace's group holds those of them who are members now.
    members = models.ManyToManyField(ScimUser, related_name="groups")

    def __str__(self) -> str:
        return self.key

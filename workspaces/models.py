"""The control plane: who may do what, and where a workspace's content lives. It holds no content."""

import uuid
from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone


class Identified(models.Model):
    """Regional rows name these without a foreign key, so their ids must mean the same everywhere."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class User(Identified, AbstractBaseUser):
    email = models.EmailField("e-mail", unique=True)
    name = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField(default=True)
    # Runs this installation. It opens no workspace.
    is_operator = models.BooleanField(default=False)
    wants_digest = models.BooleanField("send me a weekly e-mail when something awaits review", default=True)

    objects: ClassVar[BaseUserManager["User"]] = BaseUserManager()

    USERNAME_FIELD = "email"

    class Meta:
        constraints = [
            models.CheckConstraint(name="email_is_lower", condition=models.Q(email=Lower("email")))
        ]

    def __str__(self) -> str:
        return self.name or self.email


class Workspace(Identified):
    name = models.CharField(max_length=80)
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    region = models.CharField(max_length=40, default="default")
    is_sample = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.slug])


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
    role = models.CharField(max_length=10, choices=Role)
    digest_sent_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_seat_a_person", fields=["workspace", "user"])]

    def __str__(self) -> str:
        return f"{self.user} in {self.workspace}"


class Invitation(Identified):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="invitations")
    email = models.EmailField("e-mail")
    role = models.CharField(max_length=10, choices=Role, default=Role.MEMBER)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_invitation_each", fields=["workspace", "email"])]

    def __str__(self) -> str:
        return self.email

    @property
    def is_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class Domain(Identified):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="domains")
    name = models.CharField(max_length=60)
    slug = models.SlugField(max_length=100, allow_unicode=True)
    description = models.CharField(max_length=200, blank=True)
    recheck_days = models.PositiveSmallIntegerField(
        "re-check after (days)",
        default=90,
        validators=[MinValueValidator(1), MaxValueValidator(3650)],
        help_text="A memory that no person has confirmed for this long is overdue, and agents are told so.",
    )
    holds_writes = models.BooleanField(
        "hold what agents write until a curator approves it",
        default=False,
        help_text="New memories and replacements sent with a key wait in Review and are not served.",
    )

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(name="one_domain_a_slug", fields=["workspace", "slug"])]

    def __str__(self) -> str:
        return self.name


class Key(Identified):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="keys")
    user = models.ForeignKey(User, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)
    can_write = models.BooleanField(default=True)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    last_client = models.CharField(max_length=80, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def is_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class AuditEntry(Identified):
    """Names are kept as text, so that an entry outlives the people and things in it."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="audit")
    action = models.CharField(max_length=40)
    subject = models.TextField()
    actor_id = models.UUIDField(null=True)
    actor_name = models.TextField()
    key_name = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.actor_name}: {self.action} {self.subject}"

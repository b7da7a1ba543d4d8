import uuid

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

# The share of a workspace's limit from which people and agents are warned.
NEARLY_FULL = 0.8


class Identified(models.Model):
    """Regional rows name these without a foreign key, so their ids must mean the same everywhere."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, email: str | None) -> "User":
        return self.get(email=(email or "").lower())


class User(Identified, AbstractBaseUser):
    email = models.EmailField("e-mail", unique=True)
    name = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField(default=True)
    # Runs this installation. It opens no workspace.
    is_operator = models.BooleanField(default=False)
    wants_digest = models.BooleanField("send me a weekly e-mail when something awaits review", default=True)
    time_zone = models.CharField(max_length=64, blank=True)
    # Raising it ends every sign-in.
    session_epoch = models.PositiveIntegerField(default=0)

    objects = UserManager()

    USERNAME_FIELD = "email"

    class Meta:
        constraints = [
            models.CheckConstraint(name="email_is_lower", condition=models.Q(email=Lower("email")))
        ]

    def __str__(self) -> str:
        return self.name or self.email

    def get_session_auth_hash(self) -> str:
        return salted_hmac("session", f"{self.password}:{self.session_epoch}", algorithm="sha256").hexdigest()

    def has_perm(self, permission: str, obj: object = None) -> bool:
        """Only the operator's admin site asks, and each of its pages narrows this."""
        return self.is_operator

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_operator


class Workspace(Identified):
    name = models.CharField(max_length=80)
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    region = models.CharField(max_length=40, default="default")
    is_sample = models.BooleanField(default=False)
    seat_limit = models.PositiveIntegerField(null=True, blank=True, validators=[MinValueValidator(1)])
    memory_limit = models.PositiveIntegerField(null=True, blank=True, validators=[MinValueValidator(1)])
    keeps_queries = models.BooleanField(default=True)
    keeps_prompts = models.BooleanField(default=False)
    retention_days = models.PositiveSmallIntegerField(default=90)
    measures_members = models.BooleanField(default=False)
    requires_second_factor = models.BooleanField(default=False)
    # Set while it waits out the grace period of its deletion.
    erase_after = models.DateTimeField(null=True)
    # The time of the backup that it was restored from, until an owner has seen to what changed since.
    closed_as_of = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.slug])

    @property
    def why_closed(self) -> str:
        return self.audit.filter(action="workspace.closed").values_list("subject", flat=True).first() or ""

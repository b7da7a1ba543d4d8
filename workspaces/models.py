"""The control plane: who may do what, and where a workspace's content lives. It holds no content."""

import uuid
from datetime import timedelta
from fnmatch import fnmatchcase

from allauth.account.models import EmailAddress
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.hashers import make_password
from django.core.validators import MaxValueValidator, MinValueValidator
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

    def create_superuser(self, email: str, password: str | None = None) -> "User":
        """For Django's `createsuperuser`."""
        user = self.create(email=email.lower(), password=make_password(password), is_operator=True)
        EmailAddress.objects.create(user=user, email=user.email, primary=True)
        return user


class User(Identified, AbstractBaseUser):
    email = models.EmailField("e-mail", unique=True)
    name = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField(default=True)
    # Runs this installation. It opens no workspace.
    is_operator = models.BooleanField(default=False)
    wants_digest = models.BooleanField("send me a weekly e-mail when something awaits review", default=True)
    # Which of the things in their inbox also come by mail.
    mails_mentions = models.BooleanField("someone mentions me", default=True)
    mails_assignments = models.BooleanField("I am asked to review a memory", default=True)
    mails_flags = models.BooleanField("a memory of mine is flagged", default=False)
    mails_comments = models.BooleanField("someone comments on my memory, or after me", default=False)
    mails_proposals = models.BooleanField("my proposal is answered", default=False)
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


class Language(models.TextChoices):
    """Of search by meaning. Any language is found by its words."""

    ENGLISH = "english"
    MULTILINGUAL = "multilingual", "Many languages"


class Workspace(Identified):
    name = models.CharField(max_length=80)
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    region = models.CharField(max_length=40, default="default")
    is_sample = models.BooleanField(default=False)
    language = models.CharField(max_length=12, choices=Language, default=Language.ENGLISH)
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
        help_text="What is sent with a key waits in Review, and agents do not get it until then.",
    )
    repo_patterns = models.TextField(
        "repositories",
        blank=True,
        max_length=4000,
        help_text="One a line, such as acme/billing-*. Memories about these repositories go here by default.",
    )
    is_restricted = models.BooleanField(
        "restrict it to chosen members and groups",
        default=False,
        help_text="Nobody else sees anything in it, admins included.",
    )
    members = models.ManyToManyField(Membership, related_name="domains", blank=True)
    groups = models.ManyToManyField(Group, related_name="domains", blank=True)
    archived_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(name="one_domain_a_slug", fields=["workspace", "slug"])]

    def __str__(self) -> str:
        return self.name

    @property
    def is_archived(self) -> bool:
        return self.archived_at is not None

    @property
    def patterns(self) -> list[str]:
        return self.repo_patterns.split()

    def claim_on(self, repo: str) -> int:
        """How closely its patterns name the repository, in literal characters; -1 if none matches."""
        # What follows an @ tells namesakes apart. A pattern without it claims them all.
        names = {repo, repo.partition("@")[0]}
        patterns = [
            one for one in self.repo_patterns.split() if any(fnmatchcase(name, one) for name in names)
        ]
        return max((len(pattern.replace("*", "")) for pattern in patterns), default=-1)


class Key(Identified):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="keys")
    # None for a service key, which belongs to the workspace.
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="keys")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)
    can_write = models.BooleanField(default=True)
    # Made for administration. No other key opens the admin routes, whatever its person's role.
    is_admin = models.BooleanField(default=False)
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


class AuditEntry(Identified):
    """Names are kept as text, so that an entry outlives the people and things in it."""

    # None for the operator's acts on the installation as a whole.
    workspace = models.ForeignKey(Workspace, models.CASCADE, null=True, related_name="audit")
    action = models.CharField(max_length=40)
    subject = models.TextField()
    actor_id = models.UUIDField(null=True)
    actor_name = models.TextField()
    key_name = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.actor_name}: {self.action} {self.subject}"


class Mail(Identified):
    """A message that waits for the worker. It is deleted once sent."""

    recipient = models.EmailField(db_index=True)
    subject = models.TextField()
    body = models.TextField()
    attempts = models.PositiveSmallIntegerField(default=0)
    next_attempt_at = models.DateTimeField(default=timezone.now)
    failure = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"to {self.recipient}"


class CacheEntry(models.Model):
    """What `redis_cache` keeps out of the broker. The table is unlogged, so a crash empties it."""

    key = models.CharField(primary_key=True, max_length=64)
    value = models.JSONField()
    expires_at = models.DateTimeField(db_index=True)

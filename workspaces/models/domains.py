from fnmatch import fnmatchcase

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from workspaces.models.members import Group, Membership
from workspaces.models.tenants import Identified, Workspace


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
    repo_patterns = models.TextField(
        "repositories",
        blank=True,
        max_length=4000,
        help_text="One a line, such as acme/billing-*. A lesson from these that names no domain comes here.",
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

    def claim_on(self, repo: str) -> int:
        """How closely its patterns name the repository, in literal characters; -1 if none matches."""
        # What follows an @ tells namesakes apart. A pattern without it claims them all.
        names = {repo, repo.partition("@")[0]}
        patterns = [
            one for one in self.repo_patterns.split() if any(fnmatchcase(name, one) for name in names)
        ]
        return max((len(pattern.replace("*", "")) for pattern in patterns), default=-1)

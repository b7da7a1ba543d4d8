"""Measuring what memory is worth: who goes without it, and what tokens cost."""

from django.db import models
from django.utils import timezone

from workspaces import scope


class Arm(models.TextChoices):
    MEMORY = "memory", "With memory"
    HELD_OUT = "held_out", "Held out"


class LeftOut(models.TextChoices):
    """Why a run takes no part. Each is known before an arm is drawn, so none can favour one."""

    CLIENT = "client", "Its client is not known to let calls be tied to their run"
    UNTIED = "untied", "Its person's latest calls from this client could not be tied"
    MIDWAY = "midway", "It was first seen midway, and may have had memory already"


class Holdout(scope.Regional):
    """Its share never changes, since arms that were filled at different times could not be compared."""

    number = models.PositiveIntegerField()
    percent = models.PositiveSmallIntegerField()
    started_at = models.DateTimeField(default=timezone.now)
    stopped_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(name="one_holdout_a_number", fields=["workspace_id", "number"]),
            models.UniqueConstraint(
                name="one_holdout_at_a_time", fields=["workspace_id"], condition=models.Q(stopped_at=None)
            ),
        ]

    def __str__(self) -> str:
        return f"Holdout {self.number}"


class Pricing(scope.Regional):
    currency = models.CharField(max_length=3, default="USD")
    # People's time on one new memory. The tokens that wrote it are counted with its run.
    per_memory = models.FloatField(default=0)
    # From a model's name, or * for any other, to the prices of a million input, cached and output tokens.
    by_model = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_pricing_a_workspace", fields=["workspace_id"])]

    def __str__(self) -> str:
        return f"prices in {self.currency}"

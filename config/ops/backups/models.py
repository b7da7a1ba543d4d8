"""What every node should know about the installation's upkeep. None of it is content."""

import uuid

from django.db import models
from django.utils import timezone


class Origin(models.Model):
    """The one row, made at the first start. Its id tells this installation's backups from others."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now)
    # When the operators were last mailed that backups are overdue.
    warned_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.id)


class Backup(models.Model):
    """One attempt at one database."""

    # A region's name; "default" is the control database.
    database = models.CharField(max_length=40)
    taken_at = models.DateTimeField(default=timezone.now)
    host = models.TextField()
    file = models.TextField(blank=True)
    failure = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(name="backups_by_database", fields=["database", "taken_at"])]

    def __str__(self) -> str:
        return self.failure or self.file


class Pulse(models.Model):
    """When a worker last ran a task from the scheduler, or from a certain queue."""

    name = models.CharField(primary_key=True, max_length=80)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

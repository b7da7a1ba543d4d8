"""What every node should know about the installation's upkeep. None of it is content."""

import uuid
from typing import Self

from django.db import models
from django.utils import timezone

from config.ops.upgrades import databases


class Origin(models.Model):
    """The one row, made at the first start. Its id tells this installation's backups from others."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now)
    # When the operators were last mailed that backups are overdue.
    warned_at = models.DateTimeField(null=True)
    # The fingerprint of the remote backups' password, once an operator has shown that they saved it.
    saved_password = models.CharField(max_length=16, blank=True, db_default="")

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


class RemoteAttempts(models.QuerySet["RemoteAttempt"]):
    def good(self) -> Self:
        return self.filter(is_finished=True, failure="")


class RemoteAttempt(models.Model):
    """One attempt at one database's remote place. No backup is removed there unless it is recorded here."""

    class Kind(models.TextChoices):
        BACKUP = "backup", "Sending the backup"
        REVOCATIONS = "revocations", "Sending the revocations"
        CHECK = "check", "Checking the remote backup"

    kind = models.CharField(max_length=20, choices=Kind)
    database = models.CharField(max_length=40)
    # The address, without its keys.
    place = models.TextField()
    # The id of the backup, or of the list of revocations.
    backup = models.CharField(max_length=16, blank=True)
    # When the database was first migrated.
    born = models.DateTimeField(null=True)
    # A fingerprint.
    password = models.CharField(max_length=16, blank=True)
    at = models.DateTimeField(default=timezone.now)
    is_finished = models.BooleanField(default=False)
    failure = models.TextField(blank=True)
    # Why expired backups stay there, although this one arrived.
    remark = models.TextField(blank=True)
    # It came with a restore, so the installation that made it may still be running.
    is_inherited = models.BooleanField(default=False)

    objects = RemoteAttempts.as_manager()

    def __str__(self) -> str:
        outcome = f"failed: {self.failure}" if self.failure else f"succeeded, at {self.place}."
        return f"{self.get_kind_display()} of {databases.title(self.database)} {outcome}"

    @property
    def is_good(self) -> bool:
        return self.is_finished and not self.failure

    def finish(self, failure: str = "") -> None:
        self.is_finished, self.failure = True, failure
        self.save()
        # A backup's record is needed for as long as the backup is kept.
        if self.kind != self.Kind.BACKUP and not failure:
            RemoteAttempt.objects.filter(kind=self.kind, database=self.database, pk__lt=self.pk).delete()


class Pulse(models.Model):
    """When a worker last ran a task from the scheduler, or from a certain queue."""

    name = models.CharField(primary_key=True, max_length=80)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

"""Sends backups, each database to its own place, and removes the expired ones there."""

import contextlib
import uuid
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import IO

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from config.ops.backups import backup, connections, pg_dump, records, replay
from config.ops.backups.models import Origin, RemoteAttempt
from config.ops.backups.remote import history, password
from config.ops.backups.remote.history import JOURNAL, Snapshot
from config.ops.backups.remote.restic import Missing, Repository
from config.ops.services.console import CannotRun, cause
from config.ops.upgrades import databases
from config.regions import DEFAULT
from workspaces.models import Workspace

Kind = RemoteAttempt.Kind

# If the installation that this one was restored from is alive, it will have sent a backup by then.
PROBATION = timedelta(days=7)
OTHERS = (
    "They come from another copy of this installation, or from before a restore or a loss. None of them is "
    "ever removed, and a restore will ask which to take. If nothing else sends backups there and you need "
    "none of those, run `teamlore backup --remote --take-over`."
)


def here() -> list[str]:
    """Of this node's databases, those that have a place."""
    return [name for name in databases.here() if name in settings.BACKUP_REMOTES]


def repository(name: str) -> Repository:
    return Repository(settings.BACKUP_REMOTES[name], password.current())


def has_something_to_send() -> bool:
    """A data folder that was lost and has been made anew must put nothing beside the good backups."""
    return Workspace.objects.exists() or RemoteAttempt.objects.filter(kind=Kind.BACKUP).good().exists()


def begin(kind: RemoteAttempt.Kind, name: str, backup_id: str = "") -> RemoteAttempt:
    place = settings.BACKUP_REMOTES[name].address
    return RemoteAttempt.objects.create(
        kind=kind, database=name, place=place, backup=backup_id, password=password.fingerprint()
    )


@contextlib.contextmanager
def noting_failure(attempt: RemoteAttempt) -> Iterator[None]:
    try:
        yield
    except CannotRun as refusal:
        attempt.finish(str(refusal))
    except OSError as error:
        attempt.finish(f"A file cannot be used ({cause(error)}); see that the data folder has room.")


@dataclass
class Upload:
    attempt: RemoteAttempt
    # All that its place holds of this installation.
    found: list[Snapshot]

    @property
    def known(self) -> QuerySet[RemoteAttempt]:
        attempt = self.attempt
        return RemoteAttempt.objects.filter(kind=Kind.BACKUP, database=attempt.database, born=attempt.born)

    @property
    def ours(self) -> list[Snapshot]:
        sent = set(self.known.values_list("backup", flat=True))
        return [one for one in history.of(self.found, self.attempt.database) if one.backup in sent]

    @property
    def others(self) -> list[Snapshot]:
        ours = self.ours
        return [one for one in history.of(self.found, self.attempt.database) if one not in ours]

    def expired(self) -> list[Snapshot]:
        now, name = timezone.now(), self.attempt.database
        gone = history.expired(self.ours, now, keep=settings.BACKUP_KEEP, days=settings.BACKUP_REMOTE_DAYS)
        if self.others or not self.known.filter(is_inherited=False, at__lte=now - PROBATION).exists():
            inherited = set(self.known.filter(is_inherited=True).values_list("backup", flat=True))
            gone = [one for one in gone if one.backup not in inherited]
        if name == DEFAULT:
            in_use = {one.journal for one in history.of(self.found, name) if one not in gone}
            gone += history.spent_journals(history.of(self.found, JOURNAL), in_use)
        return gone

    def take_over(self) -> None:
        attempt = self.attempt
        self.known.update(is_inherited=False)
        common = {name: getattr(attempt, name) for name in ("kind", "database", "place", "born")}
        RemoteAttempt.objects.bulk_create(
            RemoteAttempt(backup=one.backup, at=one.taken_at, **common) for one in self.others
        )


def send(
    names: Sequence[str], reason: str, *, needed: Collection[str] = (), take_over: bool = False
) -> list[RemoteAttempt]:
    """The others go only along with one of `needed`, so that retries push no good backup out."""
    backup_id, needed = str(uuid.uuid4()), needed or names
    attempts: list[RemoteAttempt] = []
    uploads: dict[str, Upload] = {}
    for name in sorted(names, key=lambda name: name not in needed):
        if name in needed or uploads:
            # Recorded before the dump, so that a database which is restored from it knows it for its own.
            attempts.append(attempt := begin(Kind.BACKUP, name, backup_id[: history.ID_LENGTH]))
            with noting_failure(attempt):
                uploads[name] = _prepare(attempt, take_over)
    if not uploads:
        return attempts
    with backup.in_parts(list(uploads), backup_id, reason) as parts:
        for name, upload in uploads.items():
            if name not in needed and not any(one.is_good for one in attempts):
                attempts.remove(upload.attempt)
                upload.attempt.delete()
            elif name in parts.failed:
                upload.attempt.finish(parts.failed[name])
            elif parts.moment:
                with noting_failure(upload.attempt):
                    _upload(upload, parts.files[name], parts.moment)
    return attempts


def _prepare(attempt: RemoteAttempt, take_over: bool) -> Upload:
    name = attempt.database
    # Before anything is made there: a shell with another key would lock the server out of a new place.
    if not backup.has_the_right_key():
        raise CannotRun(backup.WRONG_KEY)
    attempt.born = _born(name)
    attempt.save()
    try:
        found = history.read(repository(name))
    except Missing:
        repository(name).create()
        found = []
    installation = str(Origin.objects.get().pk)
    upload = Upload(attempt, [one for one in found if one.installation == installation])
    if take_over:
        upload.take_over()
    return upload


def _born(name: str) -> datetime | None:
    """It survives a restore, and differs once a lost database has been made anew."""
    with pg_dump.blaming(name), contextlib.closing(connections.connect(name)) as connection:
        first = databases.rows(connection.cursor(), "django_migrations", "min(applied)")
    return first[0][0] if first else None


def _upload(upload: Upload, file: IO[bytes], moment: pg_dump.Moment) -> None:
    attempt, name = upload.attempt, upload.attempt.database
    snapshot = Snapshot(
        installation=moment.installation,
        database=name,
        backup=attempt.backup,
        taken_at=moment.at,
        follows=tuple(one.backup for one in upload.ours),
        journal=replay.journal_id(),
        workspaces=sum(name in (DEFAULT, region) for region in moment.workspaces.values()),
    )
    repository(name).upload(file, snapshot.tags)
    upload.found.append(snapshot)
    if others := upload.others:
        attempt.remark = f"{attempt.place} holds backups that this one did not send ({len(others)}). {OTHERS}"
    attempt.at = moment.at
    attempt.finish()
    # With a folder, this would pass for the backup that is due there.
    if name not in records.here():
        records.record(moment.at, {name: attempt.place}, {})
    try:
        _prune(upload)
    except CannotRun as refusal:
        attempt.remark = f"Expired backups could not be removed. {refusal}"
        attempt.save()


def _prune(upload: Upload) -> None:
    attempt, gone = upload.attempt, upload.expired()
    # The new one has no id yet, and is among these only if the clock has been set back.
    if ids := [one.id for one in gone if one.id]:
        repository(attempt.database).remove(ids)
    past = RemoteAttempt.objects.filter(kind=Kind.BACKUP, database=attempt.database, place=attempt.place)
    # A record outlives its backup by the probation, which is counted from the oldest.
    kept = [one.backup for one in upload.found if one not in gone]
    past.filter(at__lt=timezone.now() - 2 * PROBATION).exclude(backup__in=kept).delete()


def send_revocations() -> RemoteAttempt:
    """So that what is revoked or erased between two backups is not lost with the machine."""
    attempt = begin(Kind.REVOCATIONS, DEFAULT, journal := replay.journal_id())
    snapshot = Snapshot(str(Origin.objects.get().pk), JOURNAL, "", attempt.at, journal=journal)
    with noting_failure(attempt), replay.open_journal() as file:
        repository(DEFAULT).upload(file, snapshot.tags)
        attempt.finish()
    return attempt

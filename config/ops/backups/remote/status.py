"""What operators are told about remote backups. It is read off the records, since a web node has no keys."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.timesince import timesince

from config.ops.backups import records
from config.ops.backups.models import Origin, RemoteAttempt
from config.ops.backups.records import Alert
from config.ops.upgrades import databases

Kind = RemoteAttempt.Kind

# Stands for the databases that an alert is about, until it is known which share it.
THEM = "\0"
FAILED = {
    Kind.BACKUP: f"The last remote backup of {THEM} failed.",
    Kind.REVOCATIONS: "What was revoked or erased since the last remote backup could not be sent after it.",
    Kind.CHECK: f"The remote backup of {THEM} failed its check, and may not restore.",
}
SEND = "Run `teamlore backup --remote`, which says what is in the way."
UNSAVED = Alert(
    "The remote backups cannot be read without their password, which may be only on this machine.",
    "Save what `teamlore backup_password` prints somewhere else, "
    "then run `teamlore backup_password --confirm`.",
)


def alerts(*, before_any_backup: bool = False) -> list[Alert]:
    """Databases with the same problem share one."""
    alike: dict[Alert, list[str]] = defaultdict(list)
    backed_up = records.last_good_of_each()
    saved = Origin.objects.values_list("saved_password", flat=True).first()
    local = []
    for name, attempts in _attempts().items():
        if attempts or name in settings.BACKUP_REMOTES:
            for alert in _of(name, attempts, saved):
                alike[alert].append(name)
        elif settings.BACKUP_WARN_HOURS and (
            name in backed_up or (before_any_backup and name in records.here())
        ):
            local.append(name)
    found = [replace(one, text=one.text.replace(THEM, databases.titles(alike[one]))) for one in alike]
    return [*found, _only_local(local)] if local else found


def achievements() -> Iterator[str]:
    for name, attempts in _attempts().items():
        if sent := _last_good(attempts, Kind.BACKUP):
            checked = _last_good(attempts, Kind.CHECK)
            check = (
                f"One was restored as a check {_age(checked.at)} ago" if checked else "None is checked yet"
            )
            subject = f"The last remote backup of {databases.title(name)}"
            yield f"{subject} is {_age(sent.at)} old, in {sent.place}. {check}."


def _attempts() -> dict[str, list[RemoteAttempt]]:
    """Those that count for each database, the oldest first."""
    found: dict[str, list[RemoteAttempt]] = {
        name: [] for name in records.all_databases() if name not in settings.BACKUPS_COPIED_OTHERWISE
    }
    for attempt in RemoteAttempt.objects.filter(database__in=found).order_by("at"):
        place = settings.BACKUP_REMOTES.get(attempt.database)
        if attempt.place == place.address if place else _is_another_nodes(attempt):
            found[attempt.database].append(attempt)
    return found


def _is_another_nodes(attempt: RemoteAttempt) -> bool:
    """This node names no place. If another did, it would have tried again since an old failure."""
    return not attempt.is_inherited and (attempt.is_good or not _is_older(attempt.at, timedelta(days=1)))


def _of(name: str, attempts: list[RemoteAttempt], saved_password: str | None) -> Iterator[Alert]:
    last = {Kind(one.kind): one for one in attempts if one.is_finished}
    yield from (Alert(FAILED[kind], one.failure) for kind, one in last.items() if one.failure)
    sent, checked = _last_good(attempts, Kind.BACKUP), _last_good(attempts, Kind.CHECK)
    too_old = timedelta(hours=settings.BACKUP_WARN_HOURS)
    if not sent:
        if Kind.BACKUP not in last:
            is_late = bool(attempts) and _is_older(attempts[0].at, too_old)
            yield Alert(f"There is no remote backup of {THEM} yet.", SEND, is_urgent=is_late)
        return
    if _is_older(sent.at, too_old):
        remedy = SEND if name in settings.BACKUP_REMOTES else _how_to_send([name])
        yield Alert(f"The last remote backup of {THEM} is {_age(sent.at)} old.", remedy)
    if sent.password != saved_password:
        yield UNSAVED
    if sent.remark:
        yield Alert(f"The remote backups of {THEM} are piling up.", sent.remark, is_urgent=False)
    since = (checked or next(one for one in attempts if one.is_good)).at
    if _is_older(since, timedelta(days=2 * settings.BACKUP_CHECK_DAYS)):
        yield Alert(
            f"No remote backup of {THEM} has passed a check for {_age(since)}.",
            "Run `teamlore check_backup`.",
        )


def _only_local(names: list[str]) -> Alert:
    text = f"Backups of {databases.titles(names)} stay on this machine, and would be lost with it."
    return Alert(text, _how_to_send(names), is_urgent=False)


def _how_to_send(names: list[str]) -> str:
    variables = " and ".join(f"`{records.remote_variable(name)}`" for name in names)
    return f"Set {variables} to S3 or SFTP storage, or to `none` if you copy them elsewhere yourself."


def _last_good(attempts: list[RemoteAttempt], kind: RemoteAttempt.Kind) -> RemoteAttempt | None:
    return next((one for one in reversed(attempts) if one.kind == kind and one.is_good), None)


def _is_older(moment: datetime, limit: timedelta) -> bool:
    """A limit of 0 means never."""
    return bool(limit) and moment <= timezone.now() - limit


def _age(moment: datetime) -> str:
    return timesince(moment, depth=1).replace("\xa0", " ")

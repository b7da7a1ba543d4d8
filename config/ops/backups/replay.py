"""A journal of what is revoked or erased, which is replayed after a restore."""

import hashlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO, Any

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from config.ops.backups import connections
from config.ops.services.console import warn
from config.ops.upgrades import databases
from config.regions import DEFAULT
from memories.actions import lifecycle, redact
from memories.inbox.actions import remove_comment
from memories.inbox.models import Comment
from memories.models import Memory
from workspaces.actions import audit, keys, members
from workspaces.erasure import actions as erasure
from workspaces.erasure import tasks as erasure_tasks
from workspaces.errors import Refusal, RetryLater
from workspaces.models import Key, Membership, Role, User, Workspace
from workspaces.revocations import Kind
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.outages import DatabaseAway

Entry = dict[str, Any]

BEGUN = "begun"
# The list goes on in the data folder that a backup was restored into.
CONTINUED = "continued"
# In seconds. Files get their times from a coarser clock.
FILE_CLOCK_LAG = 0.1

TABLE = "teamlore_to_replay"
RESTORED = "restored"
LABEL = "Teamlore, after a restore"
OF_CONTENT = (Kind.MEMORY, Kind.COMMENT, Kind.SECRETS, Kind.PERSON)
# A region's snapshot may be a little older than the backup says. Doing these twice does no harm.
REPEATABLE = (Kind.KEY, Kind.MEMORY, Kind.COMMENT, Kind.SECRETS)
MARGIN = timedelta(minutes=10)
UNKNOWN = "what was revoked or erased since then is not known"


@dataclass
class Journal:
    entries: list[Entry] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    # Since when nothing is missing from it, if that is so of any time.
    whole_since: datetime | None = None

    def covers(self, moment: datetime) -> bool:
        return self.whole_since is not None and self.whole_since <= moment


def begin_journal() -> None:
    """At each start. Only with the embedded database do all changes pass through one data folder."""
    file = settings.REVOCATIONS_FILE
    if not (file and file.parent.is_dir()):
        return
    marks = [entry for entry in _entries(file) if entry["kind"] == BEGUN]
    file.touch(0o600)
    mark = {"kind": BEGUN, "inode": file.stat().st_ino, "is_alone": databases.is_embedded(DEFAULT)}
    if not marks or marks[-1] | mark != marks[-1]:
        _add(file, mark)


def journal_id() -> str:
    """Tells this data folder's list from every other, by the moment when it was begun."""
    with suppress(OSError), open_journal() as file:
        return hashlib.sha256(file.readline()).hexdigest()[:8]
    return ""


def open_journal() -> IO[bytes]:
    return Path(settings.REVOCATIONS_FILE or os.devnull).open("rb")


def has_changes_since(moment: datetime | None) -> bool:
    """By the file's time, since an entry's own is a little earlier than its arrival."""
    with suppress(OSError), open_journal() as file:
        is_newer = not moment or os.fstat(file.fileno()).st_mtime > moment.timestamp() - FILE_CLOCK_LAG
        return is_newer and bool(changes_in(file.read()))
    return False


def changes_in(text: bytes) -> list[Entry]:
    return [entry for entry in _parse(text) if entry["kind"] not in (BEGUN, CONTINUED)]


def find_journal(candidates: Iterable[Path], since: datetime) -> Journal:
    """The first that covers the time since, or else whatever the others know."""
    found = Journal()
    for file in dict.fromkeys(candidates):
        if (one := _read(file, set())).covers(since):
            return one
        found.entries += one.entries
    return found


def hand_over(journal: Journal) -> None:
    """So that a later restore of an older backup learns what is revoked here."""
    own = settings.REVOCATIONS_FILE
    with suppress(OSError):
        if journal.files and own and own.resolve() not in journal.files:
            _add(journal.files[0], {"kind": CONTINUED, "file": str(own)})


def _read(file: Path, seen: set[Path]) -> Journal:
    file = file.resolve()
    if file in seen or not (entries := _entries(file)):
        return Journal()
    seen.add(file)
    journal = Journal([one for one in entries if one["kind"] not in (BEGUN, CONTINUED)], [file])
    marks = [one for one in entries if one["kind"] == BEGUN]
    # A copy has another inode, and lacks whatever was added to the original since.
    if marks and marks[-1]["inode"] == file.stat().st_ino and all(one["is_alone"] for one in marks):
        journal.whole_since = time_of(next(one for one in marks if one["inode"] == marks[-1]["inode"]))
    for later in (Path(one["file"]).resolve() for one in entries if one["kind"] == CONTINUED):
        if later not in seen:
            rest = _read(later, seen)
            journal.entries += rest.entries
            journal.files += rest.files
            journal.whole_since = journal.whole_since if rest.whole_since else None
    return journal


def time_of(entry: Entry) -> datetime:
    return datetime.fromisoformat(entry["at"])


def _entries(file: Path) -> list[Entry]:
    try:
        return _parse(file.read_bytes())
    except OSError:
        return []


def _parse(text: bytes) -> list[Entry]:
    entries = []
    for line in text.splitlines():
        try:
            entry = json.loads(line)
            entries.append({**entry, "at": time_of(entry).isoformat(), "kind": entry["kind"]})
        except (ValueError, KeyError, TypeError):
            # A crash cut it short. What it said is not known, so the list counts from the next start.
            entries = [one for one in entries if one["kind"] != BEGUN]
    return entries


def _add(file: Path, entry: Entry) -> None:
    with file.open("a+b") as journal:
        is_mid_line = journal.tell() and os.pread(journal.fileno(), 1, journal.tell() - 1) != b"\n"
        line = json.dumps({"at": timezone.now().isoformat(), **entry})
        journal.write(("\n" * bool(is_mid_line) + f"{line}\n").encode())


# After a restore, revokes and erases again. Where that is not all known, a workspace waits for an owner. The
# backup may be of an older version. So `restore` leaves its findings in a plain table, and they are carried
# out once the databases have been migrated, before anything is served.


def prepare(
    control: connections.Connection,
    journal: Journal,
    taken_at: datetime,
    *,
    regions: list[str],
    is_known: bool,
) -> None:
    """`regions` are those that were restored. With the control database that is all of them."""
    entries = [
        entry
        for entry in sorted(journal.entries, key=time_of)
        if time_of(entry) >= taken_at - MARGIN * (entry["kind"] in REPEATABLE)
        and (DEFAULT in regions or entry["kind"] in OF_CONTENT)
    ]
    first = {"kind": RESTORED, "at": taken_at.isoformat(), "regions": regions, "is_known": is_known}
    with control.transaction():
        control.execute(f"CREATE TABLE IF NOT EXISTS {TABLE} (id serial PRIMARY KEY, entry text NOT NULL)")
        rows = [[json.dumps(entry)] for entry in (first, *entries)]
        control.cursor().executemany(f"INSERT INTO {TABLE} (entry) VALUES (%s)", rows)


def carry_out() -> None:
    """What a region that is down must forget stays in the table until it is back."""
    if TABLE not in connection.introspection.table_names():
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {TABLE} RETURNING id, entry")
        entries = [json.loads(entry) for _, entry in sorted(cursor.fetchall())]
        doubts: dict[str, Counter[str]] = defaultdict(Counter)
        left = [entry for entry in entries if entry["kind"] != RESTORED and not _redo(entry, doubts)]
        for restored in (entry for entry in entries if entry["kind"] == RESTORED):
            _close(restored, doubts)
        cursor.executemany(f"INSERT INTO {TABLE} (entry) VALUES (%s)", [[json.dumps(one)] for one in left])
    # Left to the worker, an erased person's name would be served until its first sweep.
    erasure_tasks.go_on()
    if not left:
        with connection.cursor() as cursor:
            cursor.execute(f"DROP TABLE IF EXISTS {TABLE}")


def _redo(entry: Entry, doubts: dict[str, Counter[str]]) -> bool:
    """Returns whether it is dealt with."""
    workspace = Workspace.objects.filter(pk=entry["workspace"]).first() if entry["workspace"] else None
    if entry["workspace"] and workspace is None:
        return True
    if entry["kind"] not in STEPS:
        doubts[entry["workspace"]][entry.get("action") or entry["kind"]] += 1
        return True
    try:
        with transaction.atomic():
            STEPS[entry["kind"]](entry, workspace and Actor.system(workspace, LABEL))
    except (RetryLater, DatabaseAway, DatabaseError):
        doubts[entry["workspace"]][f"{entry['kind']} (waits for the region)"] += 1
        return False
    except Refusal:
        doubts[entry["workspace"]][entry["kind"]] += 1
    return True


def _close(restored: Entry, doubts: dict[str, Counter[str]]) -> None:
    workspaces = Workspace.objects.all()
    if DEFAULT in restored["regions"]:
        # Nothing says which of them were signed out since.
        Session.objects.all().delete()
    else:
        workspaces = workspaces.filter(region__in=restored["regions"])
    for workspace in workspaces:
        changes = ", ".join(f"{action} ({count})" for action, count in doubts[str(workspace.pk)].items())
        if restored["is_known"] and not changes:
            continue
        reason = (
            f"these later changes could not be made again: {changes}" if restored["is_known"] else UNKNOWN
        )
        Workspace.objects.filter(pk=workspace.pk).update(closed_as_of=time_of(restored))
        audit.record("workspace.closed", reason, actor=Actor.system(workspace, LABEL))
        warn(f"The workspace {workspace.slug} is closed until an owner signs in and reopens it: {reason}.")


def _revoke_key(entry: Entry, actor: Actor) -> None:
    for key in Key.objects.filter(pk=entry["id"]):
        keys.revoke_key(key, actor=actor)


def _set_role(entry: Entry, actor: Actor) -> None:
    """Not by the action: the owner who took over may have joined after the backup."""
    membership = actor.workspace.memberships.filter(user=entry["person"])
    membership.update(own_role=entry["role"])
    members.settle_roles(membership)


def _remove_member(entry: Entry, actor: Actor) -> None:
    _set_role({**entry, "role": Role.VIEWER}, actor)
    for membership in Membership.objects.filter(workspace=actor.workspace, user=entry["person"]):
        members.remove_member(membership, actor=actor)


def _void_password(entry: Entry, actor: None) -> None:
    """The new one is not known, and the old one may be why it was changed."""
    for user in User.objects.filter(pk=entry["person"]):
        user.set_unusable_password()
        user.save(update_fields=["password"])
        warn(f"An account ({user.pk}) changed its password after the backup, and must reset it.")


def _remove_factor(entry: Entry, actor: None) -> None:
    Authenticator.objects.filter(pk=entry["id"], user=entry["person"]).delete()


def _erase_person(entry: Entry, actor: Actor) -> None:
    erasure.erase_again(entry["person"], with_writing=entry["with_writing"], actor=actor)


def _erase_account(entry: Entry, actor: None) -> None:
    for user in User.objects.filter(pk=entry["person"]):
        with suppress(Refusal):
            erasure.erase_as_operator(user.email, with_writing=entry["with_writing"])


def _delete_workspace(entry: Entry, actor: Actor) -> None:
    Workspace.objects.filter(pk=actor.workspace.pk).update(erase_after=entry["erase_after"])


def _delete_comment(entry: Entry, actor: Actor) -> None:
    with scope.enter(actor):
        for comment in Comment.objects.filter(pk=entry["id"]):
            remove_comment(comment, actor=actor)


def _on_memory(action: Callable[..., object]) -> Callable[[Entry, Actor], None]:
    def step(entry: Entry, actor: Actor) -> None:
        with scope.enter(actor):
            for memory in Memory.objects.filter(pk=entry["id"]):
                action(memory, actor=actor)

    return step


STEPS: dict[str, Callable[[Entry, Any], None]] = {
    Kind.KEY: _revoke_key,
    Kind.ROLE: _set_role,
    Kind.MEMBER: _remove_member,
    Kind.PASSWORD: _void_password,
    Kind.FACTOR: _remove_factor,
    Kind.PERSON: _erase_person,
    Kind.ACCOUNT: _erase_account,
    Kind.WORKSPACE: _delete_workspace,
    Kind.MEMORY: _on_memory(lifecycle.erase),
    Kind.COMMENT: _delete_comment,
    Kind.SECRETS: _on_memory(redact.redact),
}

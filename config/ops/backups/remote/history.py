"""What a place holds: which backup is the latest, and which may be removed.

Times do not tell. A copy of the installation that was restored for a test, or a region that has lost its
content, may send later backups than the good ones. So each backup names those that it follows: the ones that
its control database knows it has sent. The latest is the one that no other follows, and if there are several
a person must choose.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from config.ops.backups.remote.restic import Repository

ID_LENGTH = 8
# Stands for the database in a snapshot of the list of revocations. No region can have this name.
JOURNAL = "_revocations"


@dataclass(frozen=True)
class Snapshot:
    """One database of one backup. restic encrypts its tags along with it."""

    installation: str
    database: str
    backup: str
    taken_at: datetime
    follows: tuple[str, ...] = ()
    # Which list of revocations goes on from it.
    journal: str = ""
    workspaces: int = 0
    # These come from restic.
    id: str = ""
    host: str = ""
    size: int = 0

    @property
    def tags(self) -> list[str]:
        return [
            f"installation={self.installation}",
            f"database={self.database}",
            f"backup={self.backup}",
            f"taken={self.taken_at.isoformat()}",
            f"follows={'.'.join(self.follows)}",
            f"journal={self.journal}",
            f"workspaces={self.workspaces}",
        ]


def read(repository: Repository) -> list[Snapshot]:
    """The oldest first."""
    return sorted(filter(None, map(_snapshot, repository.snapshots())), key=lambda one: one.taken_at)


def _snapshot(found: dict[str, Any]) -> Snapshot | None:
    """None for what the operator's own restic has put there."""
    tags = dict(tag.partition("=")[::2] for tag in found["tags"])
    try:
        return Snapshot(
            **{name: tags[name] for name in ("installation", "database", "backup", "journal")},
            taken_at=datetime.fromisoformat(tags["taken"]),
            follows=tuple(filter(None, tags["follows"].split("."))),
            workspaces=int(tags["workspaces"]),
            id=found["id"],
            host=found.get("hostname", ""),
            size=found.get("summary", {}).get("total_bytes_processed", 0),
        )
    except (KeyError, ValueError):
        return None


def of(snapshots: Iterable[Snapshot], database: str, installation: str = "") -> list[Snapshot]:
    return [one for one in snapshots if one.database == database and installation in ("", one.installation)]


def latest(snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    """Of one database's. There is one for each installation, or copy of one, that has sent any."""
    followed = {backup for one in snapshots for backup in one.follows}
    return [one for one in snapshots if one.backup not in followed]


def expired(snapshots: Sequence[Snapshot], now: datetime, *, keep: int, days: float) -> list[Snapshot]:
    """All but the last `keep`, and the last of each day for `days` days."""
    since = now - timedelta(days=days)
    last_of_day = {one.taken_at.date(): one for one in snapshots if one.taken_at > since}
    return [one for one in snapshots[:-keep] if one not in last_of_day.values()]


def spent_journals(journals: Sequence[Snapshot], in_use: Collection[str]) -> list[Snapshot]:
    """A list only grows, so its last copy is enough, for as long as a backup names it."""
    last = {one.journal: one for one in journals if one.journal in in_use}
    return [one for one in journals if one not in last.values()]

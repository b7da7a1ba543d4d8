"""Finds the list of revocations for a backup, and says whether it covers all the time since."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from config.regions import DEFAULT
from config.upgrades import places

Entry = dict[str, Any]

NAME = "revocations.jsonl"
BEGUN = "begun"
# The list goes on in the data folder that a backup was restored into.
CONTINUED = "continued"


@dataclass
class Journal:
    entries: list[Entry] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    # Since when nothing is missing from it, if that is so of any time.
    whole_since: datetime | None = None

    def covers(self, moment: datetime) -> bool:
        return self.whole_since is not None and self.whole_since <= moment


def begin() -> None:
    """At each start. Only with the embedded database do all changes pass through one data folder."""
    file = settings.REVOCATIONS_FILE
    if not (file and file.parent.is_dir()):
        return
    marks = [entry for entry in _entries(file) if entry["kind"] == BEGUN]
    file.touch(0o600)
    mark = {"kind": BEGUN, "inode": file.stat().st_ino, "is_alone": places.is_embedded(DEFAULT)}
    if not marks or marks[-1] | mark != marks[-1]:
        _add(file, [mark])


def find(candidates: Iterable[Path], since: datetime) -> Journal:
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
    for file in journal.files[:1]:
        with suppress(OSError):
            if own and own.resolve() not in journal.files:
                _add(file, [{"kind": CONTINUED, "file": str(own)}])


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
        lines = file.read_bytes().splitlines()
    except OSError:
        return []
    entries = []
    for line in lines:
        try:
            entry = json.loads(line)
            entries.append({**entry, "at": time_of(entry).isoformat(), "kind": entry["kind"]})
        except (ValueError, KeyError, TypeError):
            # A crash cut it short. What it said is not known, so the list counts from the next start.
            entries = [one for one in entries if one["kind"] != BEGUN]
    return entries


def _add(file: Path, entries: list[Entry]) -> None:
    with file.open("a+b") as journal:
        is_mid_line = journal.tell() and os.pread(journal.fileno(), 1, journal.tell() - 1) != b"\n"
        lines = [json.dumps({"at": timezone.now().isoformat(), **entry}) for entry in entries]
        journal.write(("\n" * bool(is_mid_line) + "".join(f"{line}\n" for line in lines)).encode())

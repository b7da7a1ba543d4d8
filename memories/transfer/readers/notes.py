"""What the readers make of a file."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any


class Unreadable(Exception):
    """The file is bad. What came from it earlier stays, since nobody knows what it says now."""


class Foreign(Unreadable):
    """The file is sound, but holds something other than notes."""


class Hollow(Exception):
    """The file was understood, and says nothing of its own."""


@dataclass(frozen=True)
class Source:
    path: str
    text: str
    # The paths of all the files of this import.
    given: Collection[str] = ()

    @property
    def file(self) -> PurePosixPath:
        return PurePosixPath(self.path)


@dataclass(frozen=True)
class Note:
    # Names it within its file from one import to the next: its headings, or its id.
    key: str
    # As `learn` takes it.
    fields: dict[str, Any]
    where: str = ""
    # None while it holds; otherwise the file that replaces it, or "" if it names none.
    successor: str | None = None
    # Its line of Teamlore's own export.
    history: dict[str, Any] = field(default_factory=dict)
    # Its domain was restricted where it was exported.
    was_restricted: bool = False


class Overlong(Note):
    """More than a memory holds. Splitting it is slow, and so waits until its turn."""


@dataclass(frozen=True)
class Problem:
    """One record is bad, and the others go on."""

    where: str
    cause: str


@dataclass(frozen=True)
class OutOfUse(Problem):
    """The record is sound, and is no memory or says that it does not hold."""

    # The key that it would have had as a note.
    key: str = ""


@dataclass(frozen=True)
class Reading:
    format: str
    # Lazy where a file can be large. `records.fitted` makes notes of any that are `Overlong`.
    entries: Iterable[Note | Problem]
    # What else the file has, which is in none of them.
    notices: Collection[str] = ()
